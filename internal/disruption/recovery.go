package disruption

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
)

// absence is what has happened to a member since it last recovered. It is
// carried from one decision to the next.
type absence struct {
	// lastPod and lastRevision are those on which it last recovered, if that was seen.
	lastPod      types.UID
	lastRevision string
	// lastNode is where it last ran, or is tied.
	lastNode string
	// lapsed is true if it has been down other than by faltering, so that it may have
	// fallen behind. taken is true if it has lost its pod.
	lapsed, taken bool
	// minReady is its StatefulSet's minReadySeconds, which still hold while the set is being made again.
	minReady time.Duration
}

// judgeRecovery finds out whether a member that is Up is still counted. One that
// only faltered is not, or a blip during another group's drain would leave two
// groups waiting for one check. One whose past is unknown, or that has just
// joined, waits only until a result can be newer than its start.
func (t *turn) judgeRecovery(m *member) {
	if !m.Served || m.State == facts.Retired {
		return
	}
	m.absence = t.Memory.absences[m.Name]
	if m.Set != nil {
		m.minReady = time.Duration(m.Set.Spec.MinReadySeconds) * time.Second
	}
	samePod := m.Pod != nil && m.Pod.UID == m.lastPod
	m.taken = m.taken || m.lostItsPod() || m.lastPod != "" && !samePod
	m.lapsed = m.lapsed || m.taken || m.State == facts.Failed || slices.Contains(t.stored.checks.Awaited, m.Name)
	m.lastNode = cmp.Or(t.nodeOf(m), m.lastNode)
	if !m.down() && (m.lapsed || !samePod) {
		settled := m.Pod.Seen.ReadyChanged.Add(max(m.minReady, t.checks.lag))
		if !t.reached(settled) {
			m.settlesAt = settled
		}
		m.recovering = m.settling() || m.lapsed && t.checks.fail()
	}
	if !m.down() && !m.recovering {
		m.recover()
	}
}

func (m *member) recover() {
	m.recovering, m.absence = false, absence{lastPod: m.Pod.UID, lastRevision: m.Pod.Revision, lastNode: m.Node, minReady: m.minReady}
}

// suspectCanaries counts a canary again if a check fails while it is watched, and no
// other group explains that. A fix can then reach it.
func (t *turn) suspectCanaries() {
	if !t.checks.fail() || t.Owner.Spec.Rollout == nil {
		return
	}
	for _, status := range t.Owner.Status.Rollouts {
		m := t.byName[status.Canary]
		if m == nil || status.CanaryPassed || m.State != facts.Up || m.Pod.Revision != status.UpdateRevision {
			continue
		}
		if !slices.ContainsFunc(t.members, func(other *member) bool { return other.lacking() && other.group != m.group }) {
			m.lapsed, m.recovering = true, true
		}
	}
}

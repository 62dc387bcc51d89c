package disruption

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file words what both drains and rollouts wait for. A message names moments and
// not what is left of a wait, so that the status need not be written as time passes.

// checkPatience is how long a check may fail after a restart before it is taken for a fault.
const checkPatience = 10 * time.Minute

func list(members []*member) string { return facts.List(names(members)) }

func withGroups(members []*member) string {
	var all []string
	for _, m := range members {
		all = append(all, fmt.Sprintf("%s (%s)", m.Name, cmp.Or(m.Group, "no group")))
	}
	return facts.List(all)
}

// describeCounted says why a member is counted. cure is empty if waiting will do.
func (t *turn) describeCounted(m *member) (doing, cure string) {
	switch one := []*member{m}; {
	case t.shedAwaitsCheck(m):
		return t.describeShed(m), t.checks.failure.cure
	case m.shed:
		return t.describeShed(m), ""
	case m.down() || m.joining:
		return t.doing(one), t.cure(one)
	case m.yields(t.Owner.Name):
		return fmt.Sprintf("%s lacks the label %s=%s, so this budget admits nothing", m.Name, v1alpha1.LabelPolicy, t.Owner.Name),
			"give the StatefulSet's pods the label that its template has, or drain the nodes of those that lack it first"
	case m.settling():
		return t.describeSettling(one), ""
	case m.recovering:
		return fmt.Sprintf("%s is Ready, but %s", m.Name, t.checks.failure.what), t.checks.failure.cure
	case t.stored.hasPass(m.Name):
		return m.Name + " may be evicted, and keeps the turn while it may", ""
	}
	return fmt.Sprintf("an eviction of %s may still be in flight, for up to %.0f seconds", m.Name, CoolingTime.Seconds()), ""
}

func (t *turn) describeShed(m *member) string {
	switch {
	case t.shedAwaitsCheck(m):
		return fmt.Sprintf("%s was scaled away, and %s", m.Name, t.checks.failure.what)
	case m.shedUntil.IsZero():
		return m.Name + " was scaled away, and still has its pod"
	}
	return fmt.Sprintf("%s was scaled away, and counts until %s", m.Name, facts.Clock(m.shedUntil))
}

// some names the first member, and counts the rest.
func some(members []*member) string {
	if len(members) == 1 {
		return members[0].Name
	}
	return fmt.Sprintf("%s and %d more", members[0].Name, len(members)-1)
}

// doing says what is happening to one of some members that are down: the first with a fault, if any has.
func (t *turn) doing(down []*member) string {
	m := down[max(slices.IndexFunc(down, t.faulty), 0)]
	switch fault := t.fault(m); {
	case fault != "":
		return fmt.Sprintf("%s has been down since %s, and %s", m.Name, facts.Clock(m.Pod.Seen.ReadyChanged), fault)
	case m.Served && m.placeless():
		return m.Name + " has neither pod nor claim, and counts until a successor in its group is Ready, or for five minutes"
	case m.Pod == nil:
		return m.Name + " has no pod yet"
	case m.Pod.Terminating():
		return fmt.Sprintf("%s is stopping, and has until %s", m.Name, facts.Clock(m.Pod.DeletionTimestamp.Time))
	case !m.Bound():
		return fmt.Sprintf("%s has waited for a node since %s", m.Name, facts.Clock(m.Pod.Seen.ReadyChanged))
	case m.evicted:
		return fmt.Sprintf("Kubernetes has admitted an eviction of %s, and counts it for up to two minutes", m.Name)
	case m.State == facts.Up:
		return m.Name + " has just turned Ready"
	case m.State == facts.Faltering:
		return fmt.Sprintf("%s has been unready since %s", m.Name, facts.Clock(m.Pod.Seen.ReadyChanged))
	}
	return fmt.Sprintf("%s has been starting since %s", m.Name, facts.Clock(m.Pod.Seen.ReadyChanged))
}

// fault says what is wrong with a member that is down, or returns "". To start
// slowly is no fault, and nor is to wait for a node's maintenance to end.
func (t *turn) fault(m *member) string {
	if m.Pod == nil || m.Pod.Terminating() || m.State == facts.Up || !t.lasted(m.Pod.Seen.ReadyChanged, facts.FailAfter) {
		return ""
	}
	switch obstacle := m.Pod.Obstacle(); {
	case obstacle != "":
		return "is in " + obstacle
	case m.State == facts.Failed:
		return "has Failed"
	case !m.Bound() && m.Enrolled && !t.Placement.AwaitsMaintenance(m.Name):
		return "gets no node"
	}
	return ""
}

func (t *turn) faulty(m *member) bool { return t.fault(m) != "" }

func (t *turn) describeSettling(settling []*member) string {
	last := slices.MaxFunc(settling, func(a, b *member) int { return a.settlesAt.Compare(b.settlesAt) })
	why := "for minReadySeconds"
	if t.checks.lag > last.minReady {
		why = "so that check " + t.checkNames() + " can give a newer result"
	}
	return fmt.Sprintf("%s must stay Ready until %s, %s", some(settling), facts.Clock(last.settlesAt), why)
}

func (t *turn) checkNames() string {
	var all []string
	for _, check := range t.Owner.Spec.Disruption.Checks {
		all = append(all, check.String())
	}
	return fmt.Sprintf("%.500s", facts.List(all))
}

func (t *turn) describeCooling() string {
	if at := slices.IndexFunc(t.counted, func(m *member) bool { return m.shed }); at >= 0 {
		return t.describeShed(t.counted[at])
	}
	if passes := filter(t.counted, func(m *member) bool { return m.pass }); len(passes) > 0 {
		return fmt.Sprintf("%s may be evicted, and others must wait until %.0f seconds after that ends", list(passes), CoolingTime.Seconds())
	}
	last := slices.MaxFunc(t.counted, func(a, b *member) int { return a.cooledAt.Compare(b.cooledAt) })
	if last.cooledAt.IsZero() {
		return fmt.Sprintf("evictions of %s may still be in flight; others can start %.0f seconds after the budget covers them again",
			list(t.counted), CoolingTime.Seconds())
	}
	return fmt.Sprintf("evictions of %s may still be in flight; others can start at %s", list(t.counted), facts.Clock(last.cooledAt))
}

// describeChecks words a failure, which is routine while members that were down catch up.
func (t *turn) describeChecks() (reason, message string) {
	failure := t.checks.failure
	expected := filter(t.counted, func(m *member) bool {
		return m.lapsed && !t.checks.forbid(m.group) && (m.down() || !t.lasted(m.Pod.Seen.ReadyChanged, checkPatience))
	})
	if len(expected) == 0 || !failure.placed && t.lasted(failure.since, facts.FailAfter) {
		return v1alpha1.ReasonCheckFailing, failure.what + ": " + failure.cure
	}
	message = fmt.Sprintf("waiting for %s to catch up: %s", some(expected), failure.what)
	if !slices.ContainsFunc(expected, (*member).down) {
		last := slices.MaxFunc(expected, func(a, b *member) int { return a.Pod.Seen.ReadyChanged.Compare(b.Pod.Seen.ReadyChanged) })
		message += ", and should pass by " + facts.Clock(t.end(last.Pod.Seen.ReadyChanged, checkPatience))
	}
	return v1alpha1.ReasonWaitingForCheck, message
}

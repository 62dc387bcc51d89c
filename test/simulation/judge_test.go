package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// taker is what takes a pod down.
type taker string

const (
	byDrain   taker = "evicted by a drain"
	byRollout taker = "evicted by the rollout"
	byDelete  taker = "deleted by the rollout"
	byScaleIn taker = "scaled away"
)

// What the histories must have had between them, for their safety to mean anything.
const (
	sawEviction      = "an eviction of a Ready pod"
	sawPassUsed      = "a pass that was used"
	sawFailedDrained = "an eviction of a pod that had Failed"
	sawRollout       = "an eviction by a rollout"
	sawDelete        = "a delete"
	sawApproval      = "an approval"
	sawWaiver        = "an approval in spite of the check"
	sawFix           = "a fix for a member that is Ready and behind"
	sawSharedPass    = "a pass that was used on hosts that databases share"
	sawCycle         = "a cycle of drains that an uncordon broke"
)

// judge is what has really happened. It shares no code with the decisions.
type judge struct {
	members [maxReplicas]history
	// replaced lists the members that have served, and that the rollout has replaced since it began on target.
	replaced []int
	target   *template
	// trusted holds the templates on which a member with older data has stayed Ready for canaryTime, that every
	// member has run, or that most did when there was no record. ran is the same for one that only kept running.
	trusted, ran map[*template]bool
	leave        leave
	lastRolled   time.Time
	// splitKnown is true if the pods named two policies when the scheduler last decided.
	splitKnown bool
}

// history is one member's.
type history struct {
	served bool
	group  string
	// down is true if it has served and is not Ready. taken is true if it has lost its pod since.
	down, taken bool
	// evictedOnly is true if that was by the eviction of a Ready pod.
	evictedOnly bool
	// known is true if the scheduler has decided since it went down.
	known bool
	// recoveredAt is when it will have been Ready for minReadySeconds since it was taken.
	recoveredAt time.Time
	// unseen is true if it has turned Ready since the scheduler last decided.
	unseen bool
	// wasRetired is true if it has served and been scaled away, and has not been Ready since. If its
	// old pod is still there when it is wanted again, or no record was made, it is taken to have served.
	wasRetired bool
	// missed is true if it was scaled away, and the check has not passed since.
	missed bool
	// upgradedTo is the template that its disk, with data from another, has been given. had is that of its latest pod.
	upgradedTo, had *template
	// parkedOn is the last template on which it has had no node for a minute.
	parkedOn *template

	// caughtUpAt is when it will have all its data again. owesCheck is true if the scheduler has seen it lose
	// its pod, and mayLack if it has seen it down at all, with no newer result of the check since.
	caughtUpAt         time.Time
	owesCheck, mayLack bool
	// excused is true if the check passed when it went down.
	excused bool
	// left is the node of the last pod that it lost. leftUnseen is true if the scheduler may not know that.
	left       string
	leftUnseen bool
	// lostLately is true from when it has lost its pod or Failed until it must have recovered.
	lostLately bool
	// seenUpgradedTo is upgradedTo, if the scheduler saw the older pod go.
	seenUpgradedTo *template
}

func (w *world) noteUp(p *pod) {
	m := &w.members[p.ordinal]
	if m.taken && m.known && w.set != nil {
		m.recoveredAt = w.now().Add(w.minReady)
	}
	if m.taken && w.checked {
		m.caughtUpAt = w.now().Add(pick(w.cluster, []time.Duration{0, 2 * tick, 20 * tick}))
	}
	if m.wasRetired {
		m.wasRetired, m.upgradedTo, m.lostLately = false, p.template, true
	}
	m.served, m.group, m.down, m.taken, m.unseen = true, p.Labels[v1alpha1.LabelGroup], false, false, true
}

func (w *world) noteDown(p *pod) {
	if m := &w.members[p.ordinal]; m.served && !m.down {
		m.down, m.known, m.excused = true, false, !w.checked || facts.IsReady(w.check.Pod)
	}
}

func (w *world) down() (ordinals []int) {
	for ordinal, m := range w.members[:w.replicas] {
		if m.down {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

// noteDecision notes what the scheduler could have known.
func (w *world) noteDecision() {
	for i := range w.members {
		w.members[i].known, w.members[i].unseen = true, false
		if p := w.pods[i]; i >= w.replicas && w.set != nil && (p == nil || p.DeletionTimestamp != nil) {
			m := w.members[i]
			w.members[i] = history{
				group: m.group, wasRetired: m.served || m.wasRetired,
				missed: w.checked && (m.served || m.missed) && !facts.IsReady(w.check.Pod),
			}
		}
	}
	if w.target != w.template && w.set != nil && w.set.Status.ObservedGeneration == w.set.Generation {
		w.target = w.template
		w.forgetRollout()
	}
	w.noteHolds()
	on, named := map[*template]int{}, map[string]bool{}
	for p := range w.eachPod() {
		named[p.Labels[v1alpha1.LabelPolicy]] = true
		if p.up() {
			on[p.template]++
		}
		m := &w.members[p.ordinal]
		if p.Spec.NodeName == "" && w.now().Sub(p.CreationTimestamp.Time) >= facts.FailAfter {
			m.parkedOn = p.template
		}
		if (slices.Contains(w.replaced, p.ordinal) || m.wasRetired || m.upgradedTo == w.template) && p.template == w.template && p.runs() && p.Status.ContainerStatuses[0].State.Running != nil {
			w.ran[p.template] = w.ran[p.template] || w.now().Sub(p.started) >= canaryTime
			w.trusted[p.template] = w.trusted[p.template] || p.up() && w.now().Sub(p.changed) >= canaryTime && !w.now().Before(m.recoveredAt)
		}
	}
	w.splitKnown = len(named) > 1
	for t, n := range on {
		w.trusted[t] = w.trusted[t] || n >= w.replicas || 2*n > w.replicas && w.hasNoRecord()
	}
}

func (w *world) forgetRollout() {
	w.replaced, w.leave = nil, leave{}
	for i := range w.members {
		w.members[i].seenUpgradedTo = nil
	}
}

func (w *world) hasNoRecord() bool {
	rollouts := w.policies[w.template.policy].Status.Rollouts
	return len(rollouts) == 0 || rollouts[0].StableRevision == ""
}

// takeDown judges the loss of a pod, and lets it happen.
func (w *world) takeDown(p *pod, by taker, onPass bool) {
	w.tell("%s is %s", p.Name, by)
	m := &w.members[p.ordinal]
	// A pod that has yet to be seen Ready is the published exception: a member can recover while it has a pass.
	switch blip := p.wasReady && w.now().Sub(p.changed) < facts.FailAfter; {
	case by == byDelete && (p.up() || blip), by == byRollout && !p.up():
		w.violate("%s is %s, and is Ready or may only have faltered", p.Name, by)
	case p.ordinal >= w.replicas || onPass && m.unseen:
	case p.up():
		w.seen[sawEviction]++
		w.checkOthers(p, onPass)
		w.checkHolds(p, by)
	case by == byDrain && p.wasReady && !blip:
		w.seen[sawFailedDrained]++
	}
	if by != byDrain && m.served {
		w.checkRollout(p, by)
	}
	if by == byRollout && !m.mayLack {
		w.checkOrder(p)
	}
	w.noteCrossing(by)
	w.terminate(p, by)
}

// noteCrossing notes the published race. Two budgets share no lock, so a rollout can
// take a pod just as another database loses one, or once it has given up waiting for that.
func (w *world) noteCrossing(by taker) {
	if by == byRollout {
		w.lastRolled = w.now()
	}
	// A delete takes a pod past every budget.
	w.crossed = w.crossed || by == byDelete && w.perNode == 2
	for _, other := range w.worlds {
		away := slices.ContainsFunc(other.pods[:other.replicas], func(p *pod) bool { return p == nil || !p.up() })
		w.crossed = w.crossed || other != w && (by == byRollout && away || w.now().Sub(other.lastRolled) <= tick)
	}
}

// checkOthers is the promise: no second group, and no more than the limit.
func (w *world) checkOthers(p *pod, onPass bool) {
	if onPass {
		w.seen[sawPassUsed]++
		if w.policies[p.Labels[v1alpha1.LabelPolicy]].report.Holds.SharedHosts {
			w.seen[sawSharedPass]++
		}
	}
	own, down, sizes := w.members[p.ordinal].group, 0, map[string]int{}
	for ordinal, m := range w.members[:w.replicas] {
		sizes[m.group]++
		switch {
		// The other published exceptions: until the scheduler decides again, a pass cannot
		// see a failure, and a budget cannot see that of a pod that has just moved to another policy.
		case ordinal == p.ordinal:
		case m.down && !m.known && !m.taken && (onPass || !w.splitKnown && w.pods[ordinal].Labels[v1alpha1.LabelPolicy] != p.Labels[v1alpha1.LabelPolicy]):
		case m.down && m.group != own:
			w.violate("%s of group %s is taken down while db-%d of group %s is down", p.Name, own, ordinal, m.group)
		case m.down:
			down++
		case m.group != own && w.now().Before(m.recoveredAt):
			w.violate("%s of group %s is taken down before db-%d has been Ready for minReadySeconds", p.Name, own, ordinal)
		}
	}
	limit, _ := strconv.Atoi(w.limit)
	if w.limit == "100%" && strings.Trim(w.zones, "a") != "" {
		limit = maxReplicas
	}
	if down >= max(limit, 1) {
		w.violate("%s is taken down while %d others of its group are down", p.Name, down)
	}
}

// checkRollout judges the replacement of a member that has served.
func (w *world) checkRollout(p *pod, by taker) {
	w.seen[map[taker]string{byRollout: sawRollout, byDelete: sawDelete}[by]]++
	proven := w.trusted[w.template] || (by == byDelete || w.members[p.ordinal].mayLack) && w.ran[w.template]
	if by == byRollout && w.behind(p.ordinal) && w.members[p.ordinal].owesCheck {
		w.seen[sawFix]++
	}
	others := slices.DeleteFunc(slices.Clone(w.replaced), func(ordinal int) bool {
		// A canary that was scaled away proves nothing, nor one that an ordered set does not make.
		// One that has had no node for long gives way to a member that is of no use anyway.
		m := w.members[ordinal]
		return ordinal == p.ordinal || !m.served || w.ordered && w.pods[ordinal] == nil || by == byDelete && m.parkedOn == w.template
	})
	switch {
	case p.template == w.template:
		w.violate("%s is %s, and is not outdated", p.Name, by)
	case w.policies[p.Labels[v1alpha1.LabelPolicy]].Spec.Rollout.Paused, w.policies[p.Labels[v1alpha1.LabelPolicy]].held():
		w.violate("%s is %s, which is paused or held", p.Name, by)
	case w.disks == "local" && w.cordoned(p.Spec.NodeName):
		w.violate("%s is %s, and cannot come back to its cordoned node", p.Name, by)
	case !proven && len(others) > 0:
		w.violate("%s is %s before the canary, db-%d, has proved anything", p.Name, by, others[0])
	}
	w.replaced = slices.Concat(others, []int{p.ordinal})
}

// checkPasses refuses a pass for a Ready member of a group that has lost no pod, unless the budget is held.
func (w *world) checkPasses(owner *policy, before, after []string) {
	for _, name := range after {
		p := w.podNamed(name)
		lost := func(m history) bool {
			return (m.taken || m.wasRetired || m.lostLately) && m.group == w.members[p.ordinal].group
		}
		if p != nil && p.up() && !slices.Contains(before, name) && !slices.ContainsFunc(w.members[:], lost) && owner.report.Holds == (disruption.Holds{}) {
			w.violate("%s gets a pass, though its group has lost no pod", name)
		}
	}
}

package disruption

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// drainable names the gravest cause first, and then each hold that would outlast it.
func (t *turn) drainable() metav1.Condition {
	c := t.firstObstacle()
	if t.checks.fail() && c.Reason != v1alpha1.ReasonCheckFailing && c.Reason != v1alpha1.ReasonWaitingForCheck {
		c.Message += "; " + t.checks.failure.what
	}
	if t.commanded.Waits() && c.Reason != v1alpha1.ReasonHeldForCommand {
		c.Message += "; " + t.commanded.Message
	}
	if t.rolloutHold.Waits() && c.Reason != v1alpha1.ReasonHeldForRollout {
		c.Message += "; " + t.rolloutHold.Message
	}
	return c
}

func (t *turn) firstObstacle() metav1.Condition {
	down := filter(t.counted, func(m *member) bool { return m.down() || m.joining })
	served := filter(down, (*member).holdsTurn)
	_, oneGroup := soleGroup(served)
	yielded := filter(t.counted, func(m *member) bool { return m.yields(t.Owner.Name) })
	settling := filter(t.counted, (*member).settling)
	shed := filter(t.counted, func(m *member) bool { return m.shed })
	_, shedOneGroup := soleGroup(shed)
	node, draining := t.crowdedNode()
	switch {
	case len(t.overlaps) > 0:
		return undrainable(v1alpha1.ReasonOverlappingBudget,
			"no member can be evicted while PodDisruptionBudget %s also selects members", facts.List(t.overlaps))
	case len(yielded) > 0:
		return undrainable(v1alpha1.ReasonMembersNotNamed, "no member can be evicted while the budget does not cover %s", list(yielded))
	case len(served) > 0 && !oneGroup:
		return undrainable(v1alpha1.ReasonSeveralGroupsDown,
			"members of several groups are down, so no Ready member can be evicted: %s; %s%s", withGroups(served), t.doing(served), t.wayOut(served))
	case len(shed) > 0 && !shedOneGroup:
		return undrainable(v1alpha1.ReasonSeveralGroupsDown,
			"a scale-in has taken members of several groups, and with them perhaps every copy of some data: %s; to bring them back, scale out again", withGroups(shed))
	case t.annotated.Waits():
		return undrainable(v1alpha1.ReasonHeld, "%s", t.annotated.Message)
	case t.commanded.Waits():
		return undrainable(v1alpha1.ReasonHeldForCommand, "%s", t.commanded.Message)
	case draining, node != "" && len(t.counted) == 0 && !t.holds().stopDrains():
		return undrainable(v1alpha1.ReasonNodeExceedsBudget,
			"a drain of node %s may never finish, because it has more members than may be down at once, and disks "+
				"that tie them to it: raise spec.disruption.maxUnavailable, or move a member to another node", node)
	case len(served) > 0:
		return undrainable(v1alpha1.ReasonGroupDown, "it is the turn of %s, with at most %d down; other groups wait for %s: %s%s",
			served[0].group, t.limit(served[0].group), list(served), t.doing(served), t.wayOut(served))
	case len(down) > 0:
		return undrainable(v1alpha1.ReasonGroupDown, "no turn begins until the new members %s are Ready: %s", list(down), t.doing(down))
	case t.checks.fail():
		reason, message := t.describeChecks()
		return undrainable(reason, "%s", message)
	case len(shed) > 0:
		return undrainable(v1alpha1.ReasonScaledIn, "no turn begins yet: %s", t.describeShed(shed[0]))
	case len(settling) > 0:
		return undrainable(v1alpha1.ReasonCooling, "no turn begins yet: %s", t.describeSettling(settling))
	case t.rolloutHold.Waits():
		return undrainable(v1alpha1.ReasonHeldForRollout, "%s", t.rolloutHold.Message)
	case len(t.counted) > 0:
		return undrainable(v1alpha1.ReasonCooling, "%s", t.describeCooling())
	case t.split:
		return condition(v1alpha1.ConditionDrainable, metav1.ConditionTrue, v1alpha1.ReasonSplit,
			"no member is down; the budget would not see %s fail, so a member can be evicted only from a node that is draining", list(filter(t.members, (*member).outside)))
	case t.shares:
		return condition(v1alpha1.ConditionDrainable, metav1.ConditionTrue, v1alpha1.ReasonSharesHosts,
			"no member is down; another policy has local disks on the same hosts, so a member can be evicted only from a node that is draining, in its turn")
	}
	return condition(v1alpha1.ConditionDrainable, metav1.ConditionTrue, v1alpha1.ReasonAllReady,
		"no member is down, and any one may be evicted")
}

// wayOut is empty while waiting will bring the members back.
func (t *turn) wayOut(down []*member) string {
	for _, m := range down {
		// The rest of its node gets no pass, so that drain would never end.
		stalled := !t.hasGroup || t.checks.forbid(m.group)
		if stalled && (m.draining && m.spared() || m.Pending() && t.Placement.AwaitsMaintenance(m.Name)) {
			return fmt.Sprintf("; the next pod of %s cannot run until a drain ends: if that drain is waiting too, uncordon %s", m.Name, cmp.Or(m.lastNode, "its node"))
		}
	}
	if cure := t.cure(down); cure != "" {
		return "; " + cure
	}
	return ""
}

// cure says what a person can do for members that will not come back by themselves, or returns "".
func (t *turn) cure(down []*member) string {
	if unwanted := filter(down, func(m *member) bool { return m.Pod == nil && !m.Wanted && !m.placeless() }); len(unwanted) > 0 {
		return fmt.Sprintf("no StatefulSet of this policy wants %s: bring them back, or delete their claims and wait five minutes", list(unwanted))
	}
	if slices.ContainsFunc(down, t.faulty) {
		return "mend what `kubectl describe pod` shows, or replace its disk if that is lost"
	}
	return ""
}

// crowdedNode returns a node whose drain can stall, and prefers one that is
// draining.
func (t *turn) crowdedNode() (node string, draining bool) {
	byNode := map[string][]*member{}
	for _, m := range t.members {
		if name := t.nodeOf(m); name != "" && m.Served {
			byNode[name] = append(byNode[name], m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byNode)) {
		members := byNode[name]
		if !t.exceedsBudget(members, func(m *member) bool { return t.Placement.TiedTo(m.Name) != "" }) {
			continue
		}
		if slices.ContainsFunc(members, func(m *member) bool { return m.draining }) {
			return name, true
		}
		node = cmp.Or(node, name)
	}
	return node, false
}

// exceedsBudget reports whether some members may never all be evicted. One that is stuck stays
// down until then, so it keeps its group's turn and its share of the limit from the others.
func (t *turn) exceedsBudget(members []*member, stuck func(*member) bool) bool {
	if len(members) < 2 {
		return false
	}
	n := len(filter(members, stuck))
	g, sole := soleGroup(members)
	return n > 0 && (!sole || len(members) > t.limit(g) && n >= t.limit(g))
}

// drainsBlocked judges each member on a draining node as the Eviction API would. One that
// only follows another policy's is left to that policy, whose node may be merely cordoned.
func (t *turn) drainsBlocked(next contents) int {
	healthy := len(filter(t.members, func(m *member) bool { return m.State == facts.Up && m.Enrolled && !m.evicted && !m.pass }))
	return len(filter(t.members, func(m *member) bool {
		allowed := healthy > next.minAvailable || m.State != facts.Up && healthy == next.minAvailable
		return m.draining && m.guarded() && !m.pass && !allowed && m.verdict.Wait.Reason != facts.WaitOrder
	}))
}

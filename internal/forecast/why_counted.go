package forecast

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file is the half of an inquiry that follows members which must come back.

// awaitCounted has a cause wait for those of a policy's counted members that are in its way.
func (q *inquiry) awaitCounted(c *Cause, g *guarded) {
	counted, down := q.accountOf(g).Counted, func(m disruption.Counted) bool { return m.Down }
	if q.accountOf(g).CheckCure != "" {
		// The others wait for the check, and that waits for these.
		counted = narrow(counted, down)
	}
	closes := func(m disruption.Counted) bool { return q.closeCycle(g.awaitedBy(g.firstInLine(m))) }
	switch facts.WaitReason(c.Reason) {
	case facts.WaitTurn, facts.WaitReturn:
		counted = narrow(counted, func(m disruption.Counted) bool { return m.Group != c.Group })
	case facts.WaitLimit:
		// Any one that comes back makes room.
		counted = narrow(counted, func(m disruption.Counted) bool { return !closes(m) })
	default:
	}
	for _, m := range narrow(counted, down) {
		// Each is shown once, and again if a cycle closes through it.
		if name := (index.Key{Namespace: g.Key.Namespace, Name: m.Name}); !q.told.Has(name) || closes(m) {
			q.told.Insert(name)
			c.WaitsFor = append(c.WaitsFor, q.returning(g, m))
		}
	}
}

// narrow returns the members that match, or all if none does.
func narrow(all []disruption.Counted, match func(disruption.Counted) bool) []disruption.Counted {
	if !slices.ContainsFunc(all, match) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(m disruption.Counted) bool { return !match(m) })
}

// firstInLine returns the counted member before which an OrderedReady StatefulSet makes no pod for m, or else m.
func (g *guarded) firstInLine(m disruption.Counted) disruption.Counted {
	member := g.Plan.Member(m.Name)
	if member == nil || member.Pod != nil || member.Set == nil || !member.Set.Ordered() {
		return m
	}
	for _, other := range g.account.Counted {
		if before := g.Plan.Member(other.Name); other.Down && before != nil && before.Set == member.Set && before.Ordinal < member.Ordinal {
			return other
		}
	}
	return m
}

// awaitedBy names the nodes, of which a counted member needs one back in service.
func (g *guarded) awaitedBy(m disruption.Counted) []string {
	if m.Stalled {
		return []string{m.Node}
	}
	return g.Plan.AwaitedNodes(m.Name)
}

// closeCycle reports whether a member awaits some nodes, and all are on the path.
func (q *inquiry) closeCycle(nodes []string) bool {
	return len(nodes) > 0 && sets.New(q.path...).HasAll(nodes...)
}

func (q *inquiry) returning(g *guarded, m disruption.Counted) *Cause {
	c := &Cause{Namespace: g.Key.Namespace, Name: m.Name, Policy: g.Key.Name, Group: m.Group, Node: m.Node}
	if first := g.firstInLine(m); first != m {
		c.WaitsFor = []*Cause{q.returning(g, first)}
		return c.is(Counted, "gets no pod until %s is Ready, because its StatefulSet is OrderedReady", first.Name)
	}
	nodes := g.awaitedBy(m)
	switch {
	case q.whyDead(c.Node) != "":
		return q.onDeadNode(c, "is down")
	case q.closeCycle(nodes):
		if !slices.Contains(q.diagnosis.Uncordon, nodes[0]) {
			q.diagnosis.Uncordon = append(q.diagnosis.Uncordon, nodes[0])
		}
		q.advise("These drains wait for each other. Stop that of %s, %s, and drain it after the others.", nodes[0], g.toService(nodes[0]))
		return c.is(Cycle, "is down until the drain of node %s ends, which closes a cycle", nodes[0])
	case m.Cure != "":
		q.advise("For %s/%s: %s.", c.Namespace, c.Name, m.Cure)
	}
	if len(nodes) > 0 {
		return q.awaitDrain(c, g, nodes)
	}
	return c.is(Counted, "%s", m.Doing)
}

// awaitDrain follows one of the nodes that a member could run on. One that no pod keeps from ending comes first.
func (q *inquiry) awaitDrain(c *Cause, g *guarded, nodes []string) *Cause {
	nodes = slices.DeleteFunc(nodes, func(node string) bool { return slices.Contains(q.path, node) })
	free := slices.IndexFunc(nodes, func(node string) bool {
		return !slices.ContainsFunc(q.podsOn(node), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && len(q.refusers(pod)) > 0 })
	})
	node := nodes[max(free, 0)]
	c.is(AwaitsDrain, "is down until node %s is back in service", node)
	if !q.followed.Has(node) {
		c.WaitsFor = slices.DeleteFunc(q.drainOf(node), func(other *Cause) bool { return !other.Blocked })
		if len(c.WaitsFor) == 0 {
			q.advise("Finish the work on node %s, and then %s.", node, g.toService(node))
		}
	}
	return c
}

// toService says how to end a node's maintenance.
func (g *guarded) toService(name string) string {
	node := *g.Plan.Nodes.Get(name)
	node.Spec.Unschedulable = false
	how := fmt.Sprintf("run `kubectl uncordon %s`", name)
	switch cause := facts.Maintenance(&node, g.Policy.Spec.MaintenanceLabels); cause {
	case "":
		return how
	case v1alpha1.LabelMaintenance + "=true":
		return fmt.Sprintf("%s and `kubectl bulkhead maintenance end %s`", how, name)
	default:
		return how + " and remove its " + cause
	}
}

func (q *inquiry) onDeadNode(c *Cause, state string) *Cause {
	q.advise("Bring node %s back. If it is gone for good, make sure that it is off, run `kubectl delete node %[1]s`, and replace its members' local disks.", c.Node)
	return c.is(DeadNode, "%s, because node %s %s", state, c.Node, q.whyDead(c.Node))
}

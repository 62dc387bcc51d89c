package forecast

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// stopMargin is how long past its grace period a pod may take to go.
const stopMargin = time.Minute

// inquiry follows what a drain waits for. A pod that must leave waits for members
// to come back, and those wait for other nodes' drains.
type inquiry struct {
	*Drains
	diagnosis *Diagnosis
	// path holds the nodes whose drains are being followed, and followed all that were.
	path     []string
	followed sets.Set[string]
	// told holds the counted members that have been followed, or are being.
	told sets.Set[index.Key]
}

// Why diagnoses the drain of one of the nodes that d takes to be cordoned.
func (d *Drains) Why(node string) *Diagnosis {
	q := &inquiry{Drains: d, diagnosis: &Diagnosis{Node: node}, followed: sets.New[string](), told: sets.New[index.Key]()}
	q.diagnosis.Pods = slices.DeleteFunc(q.drainOf(node), func(c *Cause) bool { return c.Policy == "" && !c.Blocked })
	q.diagnosis.Blocked = slices.ContainsFunc(q.diagnosis.Pods, blocked)
	return q.diagnosis
}

func blocked(c *Cause) bool { return c.Blocked }

func (c *Cause) is(reason Reason, format string, args ...any) *Cause {
	c.Reason, c.Message, c.Blocked = reason, fmt.Sprintf(format, args...), reason != MayGo && reason != Stopping
	return c
}

func (q *inquiry) advise(format string, args ...any) {
	if way := fmt.Sprintf(format, args...); !slices.Contains(q.diagnosis.WaysOut, way) {
		q.diagnosis.WaysOut = append(q.diagnosis.WaysOut, way)
	}
}

// drainOf returns a cause for each pod on a node.
func (q *inquiry) drainOf(node string) []*Cause {
	q.path = append(q.path, node)
	q.followed.Insert(node)
	causes := []*Cause{}
	for _, pod := range q.podsOn(node) {
		causes = append(causes, q.leaving(pod))
	}
	q.path = q.path[:len(q.path)-1]
	// To follow another policy's pods off the node is no obstacle, unless they meet one.
	for _, c := range causes {
		if c.Reason == Reason(facts.WaitOrder) {
			c.Blocked = slices.ContainsFunc(causes, func(first *Cause) bool { return first.Blocked && first.Reason != c.Reason && first.Policy != "" })
		}
	}
	return causes
}

func (q *inquiry) leaving(pod *corev1.Pod) *Cause {
	node, g, refusers := pod.Spec.NodeName, q.guardOf(pod), q.refusers(pod)
	c := &Cause{
		Namespace: pod.Namespace, Name: pod.Name, Policy: pod.Labels[v1alpha1.LabelPolicy], Group: pod.Labels[v1alpha1.LabelGroup], Node: node,
	}
	foreign := slices.DeleteFunc(slices.Clone(refusers), func(name string) bool { return g != nil && name == disruption.Name(c.Policy) })
	switch {
	case q.whyDead(node) != "":
		return q.onDeadNode(c, "cannot be stopped")
	case pod.DeletionTimestamp != nil && q.Now.Sub(pod.DeletionTimestamp.Time) > stopMargin:
		q.advise("See `kubectl describe pod %s -n %s` for a finalizer, or what its kubelet cannot stop.", c.Name, c.Namespace)
		c.is(Stopping, "should have stopped by %s", facts.Clock(pod.DeletionTimestamp.Time))
		c.Blocked = true
		return c
	case pod.DeletionTimestamp != nil:
		return c.is(Stopping, "is stopping, and has until %s", facts.Clock(pod.DeletionTimestamp.Time))
	case len(refusers) > 1:
		q.advise("Delete PodDisruptionBudget %s in namespace %s, or narrow its selector.", foreign[0], c.Namespace)
		return c.is(ForeignBudget, "is selected by the PodDisruptionBudgets %s, and Kubernetes evicts no pod that has two", facts.List(refusers))
	case len(foreign) > 0:
		q.advise("See `kubectl describe pdb %s -n %s`, which is not Bulkhead's.", foreign[0], c.Namespace)
		return c.is(ForeignBudget, "is refused by PodDisruptionBudget %s", foreign[0])
	case g == nil:
		return c.is(MayGo, "may be evicted")
	case q.Unattended[g.Key] != "":
		q.advise("Start Bulkhead's scheduler. Until then no budget opens, and no evicted member gets a node.")
		return c.is(NoScheduler, "%s", q.Unattended[g.Key])
	}
	return q.judged(c, g, len(refusers) > 0)
}

// judged explains a member by its policy's verdict. refused is what the stored budget says.
func (q *inquiry) judged(c *Cause, g *guarded, refused bool) *Cause {
	account := q.accountOf(g)
	verdict := account.Verdicts[c.Name]
	if endless := account.WhyEndless(sets.New(c.Node)); endless != "" {
		q.advise("Raise spec.disruption.maxUnavailable of policy %s, or give its members on node %s somewhere else to run.", g.Key, c.Node)
		return c.is(Reason(facts.WaitCrowded), "the drain cannot end: %s", endless)
	}
	switch {
	case !refused:
		return c.is(MayGo, "may be evicted")
	case q.inService.Has(c.Node) && account.GetsPass(c.Name):
		return c.is(MayGo, "may be evicted once the node is cordoned")
	case verdict.Wait.Reason == facts.WaitLimit && len(account.Counted) == 0:
		return c.is(MayGo, "may be evicted after others of its group")
	case verdict.Wait.Waits():
		c.is(Reason(verdict.Wait.Reason), "%s", verdict.Wait.Message)
	default:
		// The budget gives no passes, or the scheduler is behind, or knows more than the user may see.
		c.is(Refused, "is refused by its budget")
		if drainable := meta.FindStatusCondition(g.Policy.Status.Conditions, v1alpha1.ConditionDrainable); drainable != nil {
			c.Message += ", of which the policy says: " + drainable.Message
		}
	}
	q.follow(c, g, verdict)
	return c
}

// follow finds what is behind a verdict.
func (q *inquiry) follow(c *Cause, g *guarded, verdict disruption.Verdict) {
	account := q.accountOf(g)
	switch verdict.Wait.Reason {
	case facts.WaitOrder:
		c.Message = fmt.Sprintf("follows the members of policy %s off this node", verdict.Behind)
	case facts.WaitNeighbour:
		c.Message = fmt.Sprintf("waits until policy %s, which shares this node, has its members back", verdict.Behind)
		q.awaitCounted(c, q.policies[verdict.Behind])
	case facts.WaitHold:
		q.advise("Once its reason has passed, remove the annotation %s that holds policy %s.", v1alpha1.AnnotationHold, g.Key)
	case facts.WaitPaused:
		q.advise("Run `kubectl bulkhead rollout resume %s -n %s`, or undo the change.", g.Key.Name, g.Key.Namespace)
	case facts.WaitApproval:
		q.advise("Run `kubectl bulkhead rollout approve %s -n %s` when it asks, or undo the change.", g.Key.Name, g.Key.Namespace)
		q.awaitCounted(c, g)
	case facts.WaitBudget:
		q.advise("See the Guarded condition in `kubectl bulkhead status %s -n %s`.", g.Key.Name, g.Key.Namespace)
	case facts.WaitHandOver:
	case facts.WaitCheck:
		if !slices.ContainsFunc(account.Counted, func(m disruption.Counted) bool { return m.Down || m.Stalled }) {
			q.advise("In namespace %s, %s.", g.Key.Namespace, account.CheckCure)
			return
		}
		fallthrough
	default:
		q.awaitCounted(c, g)
	}
}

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
	if member := g.Plan.Member(m.Name); m.Stalled && member != nil && g.Plan.Nodes.Get(member.Node) != nil {
		return []string{member.Node}
	}
	return g.Plan.AwaitedNodes(m.Name)
}

// closeCycle reports whether a member awaits some nodes, and all are on the path.
func (q *inquiry) closeCycle(nodes []string) bool {
	return len(nodes) > 0 && sets.New(q.path...).HasAll(nodes...)
}

func (q *inquiry) returning(g *guarded, m disruption.Counted) *Cause {
	c := &Cause{Namespace: g.Key.Namespace, Name: m.Name, Policy: g.Key.Name, Group: m.Group, Node: q.nodeOf(g, m.Name)}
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

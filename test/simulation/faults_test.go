package simulation

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// disturb does one thing that users, tools or machines do.
func (w *world) disturb() {
	if w.calm {
		pick(w.cluster, []func(){w.drain, w.drain, w.drain, w.drainAll, w.cordonOnly, w.blip, w.upgrade, w.killScheduler})()
		return
	}
	pick(w.cluster, []func(){
		w.drain, w.drain, w.drainAll, w.cordonOnly, w.blip, w.blip, w.crash,
		w.roll, w.roll, w.undo, w.scale, w.pause, w.killScheduler, w.orphan, w.remakePolicy, w.swapPolicy,
		w.failCheck, w.failOver, w.hold, w.approve, w.approve,
	})()
}

func (w *world) drain() { w.beginDrain(pick(w.cluster, w.nodes).Name, true) }

func (w *world) drainAll() {
	for _, node := range w.nodes {
		w.beginDrain(node.Name, true)
	}
}

// cordonOnly cordons a node that nobody drains, or takes such a cordon off.
func (w *world) cordonOnly() {
	name := pick(w.cluster, w.nodes).Name
	if drained, cordoned := w.drains[name]; !cordoned {
		w.beginDrain(name, false)
	} else if !drained {
		w.tell("%s is uncordoned", name)
		w.uncordon(name)
	}
}

func (w *world) beginDrain(node string, drained bool) {
	w.tell("%s is cordoned, and drained: %t", node, drained)
	w.drains[node] = drained
	w.cordon(node, true)
}

func (w *world) blip() {
	share := pick(w.cluster, []int{1, 2, 6})
	for p := range w.eachPod() {
		if w.random.IntN(share) == 0 {
			p.blipUntil = w.now().Add(2 * tick)
		}
	}
}

// crash has a pod crash for a while. One that has lost a file crashes until it is replaced, or the faults stop.
func (w *world) crash() {
	if p := pick(w.cluster, w.pods[:]); p != nil && p.runs() {
		p.crashUntil = w.now().Add(pick(w.cluster, []time.Duration{30 * time.Second, 3 * time.Minute, troubleTime}))
		w.tell("%s crashes for %v", p.Name, p.crashUntil.Sub(w.now()))
	}
}

// roll may scale out in the same patch.
func (w *world) roll() {
	if w.random.IntN(4) == 0 {
		w.scale()
	}
	w.setTemplate(w.newTemplate(w.template.policy, pick(w.cluster, []flaw{sound, sound, sound, crashes, hangs, hatesOldData, diesYoung, poisons})))
}

func (w *world) upgrade() { w.setTemplate(w.newTemplate("db", sound)) }

func (w *world) undo() { w.setTemplate(pick(w.cluster, w.templates)) }

func (w *world) scale() {
	w.replicas = pick(w.cluster, []int{6, 7, 9})
	w.tell("the set is scaled to %d", w.replicas)
	w.applySet()
}

func (w *world) pause() { w.setPaused(!w.policies["db"].Spec.Rollout.Paused) }

func (w *world) setPaused(paused bool) {
	w.tell("paused is %t", paused)
	w.policies["db"].stopKnown = false
	w.editPolicy(w.policies["db"], func(policy *v1alpha1.IsolationPolicy) {
		policy.Spec.Rollout.Paused = paused
		policy.Generation++
	})
}

func (w *world) killScheduler() {
	// A member with no claims and no StatefulSet may be remembered only by the
	// scheduler. So may any that has no claims, until a new policy's roster is stored.
	if w.disks == "" && w.set == nil {
		return
	}
	if w.disks == "" {
		w.runScheduler()
	}
	w.tell("the scheduler is killed")
	w.index, w.restartAt = nil, w.now().Add(pick(w.cluster, []time.Duration{0, 3 * tick, 2 * time.Minute}))
}

// orphan deletes the StatefulSet and leaves its pods, or makes it again.
func (w *world) orphan() {
	if w.set == nil {
		w.tell("the set is made again")
		w.makeSet()
		return
	}
	w.tell("the set is orphaned")
	gone := *w.set
	w.set = nil
	for i := range w.members {
		// minReadySeconds goes with the set.
		w.members[i].recoveredAt = time.Time{}
	}
	w.setOwners()
	w.unload(index.Objects{StatefulSets: []appsv1.StatefulSet{gone}})
}

// remakePolicy deletes the policy, with or without its budget, and makes it again.
func (w *world) remakePolicy() {
	if w.disks == "" && w.index == nil {
		return
	}
	p := w.policies["db"]
	w.tell("the policy is made again")
	w.unload(index.Objects{Policies: []*policies.Stored{p.Stored}})
	if p.budget != nil && w.random.IntN(2) == 0 {
		p.budget.OwnerReferences = nil
	} else {
		p.budget = nil
	}
	w.makePolicy("db")
	if w.template.policy == "db" {
		// The record of the canary goes with the policy.
		w.forgetRollout()
	}
	for i := range w.members {
		// This world forgets more than the scheduler does, and only the budget remembers who owes a check.
		w.members[i].owesCheck = w.members[i].owesCheck && p.budget != nil
		w.members[i].excused = w.members[i].excused && p.budget != nil
	}
}

func (w *world) swapPolicy() {
	if w.random.IntN(3) == 0 {
		w.setTemplate(w.newTemplate(map[string]string{"db": "other", "other": "db"}[w.template.policy], sound))
	}
}

// stopFaults has the user mend the spec, and no more. A pod may go on crashing only where a rollout can replace it.
func (w *world) stopFaults() {
	w.tell("the faults stop")
	if w.set == nil {
		w.orphan()
	}
	w.setPaused(false)
	w.setHeld(false)
	w.check.failsUntil = w.now()
	sounds := slices.DeleteFunc(slices.Clone(w.templates), func(t *template) bool { return t.flaw != sound })
	w.setTemplate(pick(w.cluster, append(sounds, w.newTemplate("db", sound))))
	for node := range w.drains {
		w.drains[node] = true
	}
	for p := range w.eachPod() {
		if p.crashUntil = w.now(); p.template != w.template && !p.up() && !w.cordoned(p.Spec.NodeName) && w.random.IntN(2) == 0 {
			p.crashUntil = w.now().Add(2 * patience)
		}
		// Pods follow a template to another policy only as they are replaced or relabelled.
		if p.Labels[v1alpha1.LabelPolicy] != w.template.policy {
			w.editPod(p, func(pod *corev1.Pod) { pod.Labels[v1alpha1.LabelPolicy] = w.template.policy })
			w.relabelled, w.members[p.ordinal].excused, w.members[p.ordinal].owesCheck = true, false, false
			// A canary that passed while no other pod had moved had nothing to be approved for.
			w.leave.pastCanary = true
		}
	}
}

// breakCycle is the one hand that the histories allow, and only after faults or a race. It does as `why` says.
func (c *cluster) breakCycle() {
	nodes := slices.Sorted(maps.Keys(c.drains))
	if c.calm && !c.crossed || len(nodes) == 0 {
		return
	}
	if !c.calm && slices.ContainsFunc(c.worlds, (*world).fixNeedsANode) {
		c.tell("the drains are given up")
		for _, node := range nodes {
			c.uncordon(node)
		}
		return
	}
	for _, node := range nodes {
		diagnosis := c.why(node)
		if len(diagnosis.Uncordon) > 0 && (len(c.worlds) > 1 || c.worlds[0].faultsMadeACycle()) {
			c.tell("%s is uncordoned, as `why %s` says", diagnosis.Uncordon[0], node)
			c.seen[sawCycle]++
			c.uncordon(diagnosis.Uncordon[0])
			return
		}
	}
}

func (c *cluster) why(node string) *forecast.Diagnosis {
	all := forecast.World(c.objects())
	return all.Drains([]string{node}, forecast.Sight{Now: c.now()}).Why(node)
}

// faultsMadeACycle is for a database that is alone. Members of two groups can
// fail, or be deleted, on nodes that are then drained. If those hold other members
// too, neither can be mended before the other's drain ends, and only an uncordon is safe.
// So it is if a fault has a check fail for one group while another's node is half drained,
// or takes the part of a limit that such a node needs, or keeps an ordered set from making a pod.
func (w *world) faultsMadeACycle() bool {
	groups, byFault := sets.New[string](), false
	for _, ordinal := range w.down() {
		if m, p := w.members[ordinal], w.pods[ordinal]; p == nil || p.Spec.NodeName == "" || w.cordoned(p.Spec.NodeName) {
			groups.Insert(m.group)
			byFault = byFault || !m.evictedOnly || p != nil && p.Spec.NodeName != ""
		}
	}
	for _, m := range w.members[:w.replicas] {
		if w.checked && m.mayLack && !m.down && len(groups) > 0 && !groups.Has(m.group) {
			groups.Insert(m.group)
			byFault = true
		}
	}
	unexcused := slices.ContainsFunc(w.members[:w.replicas], func(m history) bool { return m.down && !m.excused })
	heldUp := w.ordered && slices.Contains(w.pods[:w.replicas], nil)
	return w.perNode != 1 && (unexcused || heldUp || byFault && (len(groups) > 1 || w.perNode == 2))
}

// fixNeedsAHand reports whether a member fails the check, and the budget rightly gives it
// no pass: it is not known to be the cause, or not the only group that is.
func (w *world) fixNeedsAHand() bool {
	groups, unexplained := sets.New[string](), false
	for ordinal, m := range w.members[:w.replicas] {
		if w.behind(ordinal) || m.mayLack {
			groups.Insert(m.group)
		}
		unexplained = unexplained || w.behind(ordinal) && !m.owesCheck || m.down && !m.excused
	}
	for _, m := range w.members[w.replicas:] {
		if m.missed {
			groups.Insert(m.group)
		}
	}
	return w.checked && (unexplained || len(groups) > 1)
}

// fixNeedsANode reports whether approvals are not enough, since no batch takes a member that could not come back.
func (w *world) fixNeedsANode() bool {
	return w.fixNeedsAHand() && slices.ContainsFunc(w.pods[:w.replicas], func(p *pod) bool {
		return p != nil && p.template != w.template && w.cordoned(p.Spec.NodeName)
	})
}

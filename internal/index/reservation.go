package index

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// unconfirmedPeriod is how long a place is held after a bind that reported
// failure, and so may still commit.
const unconfirmedPeriod = 3 * time.Second

// Reservation holds a pod's place until the pod is seen bound with its labels.
// The exported fields never change. The index's lock guards the others.
type Reservation struct {
	placement.Reservation
	Pod    *corev1.Pod
	Policy Key
	// Member is as it stood before it was reserved.
	Member facts.Member
	// Ended is closed when the place is no longer held.
	Ended <-chan struct{}

	end        chan struct{}
	awaitsDisk bool
	// mayCommit is true once any attempt may have sent a Binding.
	mayCommit bool
	// heldUntil is set while no attempt uses the place, after a failed bind.
	heldUntil time.Time
}

// Reserve takes a node for a member, or says why it no longer can. options are
// the candidate's, and are worked out again if the policy has changed since.
func (x *Index) Reserve(c *Candidate, options *placement.Options, room capacity.Room, node string) (r *Reservation, refusal string) {
	x.lock()
	defer x.unlock()
	e, p := x.entry(c.Pod), x.lookup(c.Policy)
	if e == nil || e.policy != c.Policy.Name || e.pod.Spec.NodeName != "" || !x.plannable(p) {
		return nil, "the pod or the policy changed while it was being placed"
	}
	if held := e.reservation; held != nil {
		if held.Node != node || held.heldUntil.IsZero() {
			return nil, WaitUnconfirmedBind
		}
		held.heldUntil = time.Time{}
		return held, ""
	}
	plan := x.dealForPlacement(p)
	if p.revision != c.Revision {
		options, refusal = plan.Options(plan.Member(c.Pod.Name), room)
	}
	if refusal != "" {
		return nil, refusal
	}
	group, refusal := options.Check(node)
	if refusal != "" {
		return nil, refusal
	}
	end := make(chan struct{})
	e.reservation = &Reservation{
		Reservation: placement.Reservation{Group: group, Node: node},
		Pod:         c.Pod, Policy: c.Policy, Ended: end, end: end, Member: options.Member.Member, awaitsDisk: options.Member.AwaitsDisk(),
	}
	// A reserved member is settled, even if its pod goes before the next plan.
	p.settle(options.Member, group)
	x.podsChanged(p)
	// The next pod is placed by this plan. It stays stale, so all other readers get a whole one.
	if next := plan.Reserved(c.Pod.Name, e.reservation.Reservation); next != nil {
		p.plan, p.dealtPlan, p.planRevision = next, next, p.revision
	}
	return e.reservation, ""
}

// Release gives a place up: at once if no Binding can have been sent, and
// otherwise when ReleaseUnconfirmed is called for it.
func (x *Index) Release(r *Reservation, mayHaveBound bool) {
	x.lock()
	defer x.unlock()
	e := x.holder(r)
	if e == nil {
		x.endAbandoned(r)
		return
	}
	r.mayCommit = r.mayCommit || mayHaveBound
	if r.mayCommit {
		r.heldUntil = x.clock.Now().Add(unconfirmedPeriod)
		x.onChange(r.Policy, AttemptFailed)
		return
	}
	e.endReservation()
	x.podsChanged(x.lookup(r.Policy))
}

// holder returns the pod that still has the reservation, or nil.
func (x *Index) holder(r *Reservation) *podEntry {
	if e := x.entry(r.Pod); e != nil && e.reservation == r {
		return e
	}
	return nil
}

func (e *podEntry) endReservation() {
	if e.reservation != nil {
		close(e.reservation.end)
		e.reservation = nil
	}
}

// HasEnded reports whether the place is no longer held.
func (r *Reservation) HasEnded() bool {
	select {
	case <-r.Ended:
		return true
	default:
		return false
	}
}

// observeBind ends the reservation of a pod that has a node, and reports
// whether this version shows the bind going as it was reserved.
func (x *Index) observeBind(e *podEntry, old *corev1.Pod) bool {
	r, pod := e.reservation, e.pod
	if r == nil || pod.Spec.NodeName == "" {
		return false
	}
	group, onReservedNode := pod.Labels[v1alpha1.LabelGroup], pod.Spec.NodeName == r.Node
	if onReservedNode && old.Spec.NodeName == "" {
		x.onBound(pod)
	}
	// A pod that lacks its labels keeps its place until they are repaired.
	if !onReservedNode || group != "" {
		e.endReservation()
	}
	return onReservedNode && group == r.Group && pod.DeletionTimestamp == nil
}

// IsReserved reports whether a place is held for the pod. A running pod has
// one only if its Binding's labels were dropped.
func (x *Index) IsReserved(pod *corev1.Pod) bool {
	x.lock()
	defer x.unlock()
	e := x.entry(pod)
	return e != nil && e.reservation != nil
}

// BindState is what the binding cycle needs to know of a reserved pod.
type BindState struct {
	Layout *placement.Layout
	// Recorded is true if the member's group would outlive its pod and this leader.
	Recorded bool
	// MayHaveLabels is true if the pod may carry output labels or a last address,
	// from its template or from an earlier attempt.
	MayHaveLabels bool
}

// Confirm checks that a reserved place is still right. Volumes can take
// minutes to provision.
func (x *Index) Confirm(r *Reservation) (BindState, error) {
	x.lock()
	defer x.unlock()
	e, p, err := x.confirm(r)
	if err != nil {
		return BindState{}, err
	}
	return BindState{Layout: p.layout, Recorded: p.hasRecorded(r), MayHaveLabels: e.mayHaveLabels(p)}, nil
}

func (x *Index) confirm(r *Reservation) (*podEntry, *policy, error) {
	e, p := x.holder(r), x.lookup(r.Policy)
	var wait string
	switch {
	case e == nil:
		return nil, nil, errors.New("the pod is gone, has a node, or has left its policy")
	case !x.plannable(p):
		wait = x.whyNoPlan(r.Policy)
	case !x.currentLayout(p).Covers(r.Group, r.Node):
		wait = fmt.Sprintf("group %q no longer covers node %q", r.Group, r.Node)
	case p.layout.InMaintenance(r.Node) && p.layout.HeedsMaintenance(&r.Member):
		wait = fmt.Sprintf("node %q has gone into maintenance", r.Node)
	default:
		return e, p, nil
	}
	return nil, nil, errors.New(Explain(r.Policy, wait))
}

func (e *podEntry) mayHaveLabels(p *policy) bool {
	onPod := func(key string) bool {
		_, ok := e.pod.Labels[key]
		return ok
	}
	outputs := []string{
		v1alpha1.LabelGroup, v1alpha1.LabelSeed, v1alpha1.LabelFounder, v1alpha1.LabelMember, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	}
	_, hasAddress := e.pod.Annotations[v1alpha1.AnnotationLastIP]
	return e.patched || hasAddress || slices.ContainsFunc(outputs, onPod) ||
		slices.ContainsFunc(p.stored.Status.SeedSlots, func(slot v1alpha1.SeedSlot) bool { return slot.UID == e.pod.UID })
}

// NotePatch notes that labels are about to be sent to a reserved pod. They may
// arrive even if the request fails.
func (x *Index) NotePatch(r *Reservation) {
	x.lock()
	defer x.unlock()
	if e := x.entry(r.Pod); e != nil {
		e.patched = true
	}
}

// UnconfirmedBind is a place that is held after a failed bind.
type UnconfirmedBind struct {
	// Pod is the version that the index holds.
	Pod         *corev1.Pod
	reservation *Reservation
	heldUntil   time.Time
}

// UnconfirmedBinds returns the binds that failed long enough ago for their
// pods to be read, and how long to wait for the next one, or 0.
func (x *Index) UnconfirmedBinds(key Key) (due []UnconfirmedBind, next time.Duration) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil {
		return nil, 0
	}
	for _, e := range p.pods {
		r := e.reservation
		if r == nil || r.heldUntil.IsZero() || e.pod.Spec.NodeName != "" {
			continue
		}
		switch left := r.heldUntil.Sub(x.clock.Now()); {
		case left <= 0:
			due = append(due, UnconfirmedBind{Pod: e.pod, reservation: r, heldUntil: r.heldUntil})
		case next == 0 || left < next:
			next = left
		}
	}
	return due, next
}

// ReleaseUnconfirmed frees the place of a pod that has been read since
// UnconfirmedBinds, unless it turned out to be bound or was tried again.
func (x *Index) ReleaseUnconfirmed(bind UnconfirmedBind) {
	x.lock()
	defer x.unlock()
	r := bind.reservation
	if e := x.holder(r); e != nil && e.pod.Spec.NodeName == "" && r.heldUntil.Equal(bind.heldUntil) {
		e.endReservation()
		x.podsChanged(x.lookup(r.Policy))
	}
}

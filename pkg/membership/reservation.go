package membership

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// doubtPeriod is how long a place is held after a bind that reported failure,
// and so may still commit.
const doubtPeriod = 3 * time.Second

// reservation holds a pod's place until the pod is seen bound with its labels.
// Its fields are guarded by the index's lock.
type reservation struct {
	placement.Reservation
	policy  string
	lasting bool
	labels  podLabels
	// leaveWindow lets the next binding cycle start.
	leaveWindow func()

	// underWay is true once the binding cycle has begun.
	underWay bool
	// doubtEnds is set if the binding cycle failed.
	doubtEnds time.Time
	// asksForSeed is true if MarkSeed decides on the mark and writes the labels.
	asksForSeed bool
	// promised is true while the pod is chosen as a seed.
	promised bool
	// written is true once the labels are on the pod, and carried if they
	// were sent on the Binding instead.
	written, carried bool
}

// Reserve takes the node for the member, or says why it no longer can. A
// second call for the same attempt does nothing.
func (a *Attempt) Reserve(node string) (refusal string) {
	if a.reservation != nil {
		return ""
	}
	x := a.index
	x.mu.Lock()
	defer x.mu.Unlock()
	e, p := x.entry(a.pod), x.lookup(a.key)
	if e == nil || e.policy != a.key.Name || e.pod.Spec.NodeName != "" || !p.usable() {
		return Explain(a.key, "the pod or the policy changed while it was being placed")
	}
	options := a.Options
	if p.revision != a.revision {
		plan := x.currentPlan(p)
		if options, refusal = plan.Options(plan.Member(a.pod.Name), a.room); refusal != "" {
			return Explain(a.key, refusal)
		}
	}
	group, refusal := options.Check(node)
	if refusal != "" {
		return Explain(a.key, refusal)
	}
	a.reservation = &reservation{
		Reservation: placement.Reservation{Group: group, Node: node},
		policy:      a.key.Name,
		lasting:     options.Member.Lasting,
		labels:      labelsFor(options.Plan.Layout, group, node),
		leaveWindow: x.window.enter(),
	}
	// A wait for the provisioner puts no load on the API server.
	if options.Member.AwaitsDisk() {
		a.reservation.leaveWindow()
	}
	e.reservation, e.tried = a.reservation, 0
	x.revise(p)
	// A reserved member is settled, even if its pod goes before the next plan.
	p.settle(options.Member, group)
	return ""
}

// Unreserve gives the place up: at once if no write can have been sent, and
// otherwise when ResolveDoubts has read the pod. It is idempotent.
func (a *Attempt) Unreserve() {
	x, r := a.index, a.reservation
	a.reservation = nil
	x.mu.Lock()
	defer x.mu.Unlock()
	e := x.entry(a.pod)
	if r == nil || e == nil || e.reservation != r {
		return
	}
	r.leaveWindow()
	if r.underWay {
		r.doubtEnds = x.clock.Now().Add(doubtPeriod)
	} else {
		x.endReservation(e)
	}
	x.revise(x.lookup(a.key))
}

func (x *Index) endReservation(e *podEntry) {
	x.carrier.forget(e.pod.UID)
	if e.reservation != nil {
		e.reservation.leaveWindow()
	}
	e.reservation = nil
}

// observeBind ends the reservation of a pod that has a node, and reports
// whether this version shows the bind going as it was reserved.
func (x *Index) observeBind(e *podEntry, old *corev1.Pod) bool {
	r, pod := e.reservation, e.pod
	if r == nil || pod.Spec.NodeName == "" {
		return false
	}
	group := pod.Labels[v1alpha1.LabelGroup]
	ours := pod.Spec.NodeName == r.Node
	if ours && old.Spec.NodeName == "" {
		x.carrier.observe(pod, r)
	}
	// A pod that lacks its labels keeps its place until they are repaired.
	if !ours || group != "" {
		x.endReservation(e)
	}
	return ours && group == r.Group && pod.DeletionTimestamp == nil
}

// confirm checks that the reserved place is still right. Volumes can take
// minutes to provision.
func (a *Attempt) confirm() (*podEntry, *policy, error) {
	x, r := a.index, a.reservation
	e, p := x.entry(a.pod), x.lookup(a.key)
	if e == nil || e.reservation != r {
		return nil, nil, errors.New("the pod is gone, has a node, or has left its policy")
	}
	// A backlog of attempts would otherwise keep a plan each.
	r.underWay, a.Options = true, nil
	if !p.usable() {
		return nil, nil, errors.New(Explain(a.key, p.problem()))
	}
	switch layout := x.currentLayout(p); {
	case !layout.Covers(r.Group, r.Node):
		return nil, nil, errors.New(Explain(a.key, fmt.Sprintf("group %q no longer covers node %q", r.Group, r.Node)))
	case layout.InMaintenance(r.Node):
		return nil, nil, errors.New(Explain(a.key, fmt.Sprintf("node %q has gone into maintenance", r.Node)))
	}
	return e, p, nil
}

// ResolveDoubts reads each pod whose bind failed long enough ago, and frees
// its place unless it turns out to be bound. It returns how long to wait for
// the next one, or 0.
func (x *Index) ResolveDoubts(ctx context.Context, client kubernetes.Interface, key Key) (time.Duration, error) {
	due, next := x.doubts(key)
	for r, pod := range due {
		if err := x.reread(ctx, client, pod); err != nil {
			return next, fmt.Errorf("reading pod %q after a failed bind: %w", pod.Name, err)
		}
		x.mu.Lock()
		if e := x.entry(pod); e != nil && e.reservation == r && e.pod.Spec.NodeName == "" {
			x.endReservation(e)
			x.revise(x.lookup(key))
		}
		x.mu.Unlock()
	}
	return next, nil
}

func (x *Index) doubts(key Key) (due map[*reservation]*corev1.Pod, next time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.lookup(key)
	if p == nil {
		return nil, 0
	}
	due = map[*reservation]*corev1.Pod{}
	for _, e := range p.pods {
		r := e.reservation
		if r == nil || r.doubtEnds.IsZero() || e.pod.Spec.NodeName != "" {
			continue
		}
		if left := r.doubtEnds.Sub(x.clock.Now()); left <= 0 {
			due[r] = e.pod
		} else if next == 0 || left < next {
			next = left
		}
	}
	return due, next
}

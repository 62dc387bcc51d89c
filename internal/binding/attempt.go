package binding

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
)

// Attempt is one try at placing a member. Filter and Options are safe for
// concurrent use until the binding cycle begins. The other methods are called
// one at a time, in the framework's order.
type Attempt struct {
	*placement.Options

	shared    *Attempts
	pod       *corev1.Pod
	candidate *index.Candidate
	room      capacity.Room

	phase phase
	// reservation is nil while filtering.
	reservation *index.Reservation
	awaitsDisk  bool
	role        seedRole
	// seedsAhead holds the promised seeds whose binds an undecided pod waits for.
	seedsAhead []*index.Reservation

	// leave gives an admitted attempt's place in the limiter back.
	leave func()
	// patched is true once the labels are on the pod.
	patched bool
}

// phase is how far an attempt has come.
type phase int

const (
	// filtering attempts hold no place.
	filtering phase = iota
	// reserved attempts hold one, and are still in the scheduling cycle.
	reserved
	// queued attempts are in the binding cycle, and so may have sent a Binding.
	queued
	// admitted attempts have waited for all that must come first, and may write.
	admitted
)

// seedRole is what is known of whether a reserved pod starts as a seed.
type seedRole int

const (
	notSeed seedRole = iota
	// undecided pods ask in the binding cycle.
	undecided
	promisedSeed
)

// Filter says why the member may not take a node, or returns "".
func (a *Attempt) Filter(node string) (refusal string) {
	if only := a.candidate.OnlyNode; only != "" && node != only {
		return index.WaitUnconfirmedBind
	}
	_, refusal = a.Check(node)
	if refusal != "" && a.Plan.Nodes.Get(node) == nil {
		// The scheduler's cache has the node before the index does.
		a.WakeOnAnyChange()
	}
	return refusal
}

// WakeOnAnyChange notes that a node was refused for a reason that Options does not show.
func (a *Attempt) WakeOnAnyChange() {
	a.shared.waiting.edit(a.pod.UID, func(w *waitingPod) *waitingPod {
		if w != nil {
			w = new(*w)
			w.wakeOnAnyChange = true
		}
		return w
	})
}

// Reserve takes the node for the member, or says why it no longer can. A
// second call for the same attempt does nothing.
func (a *Attempt) Reserve(node string) (refusal string) {
	if a.phase != filtering {
		return ""
	}
	// Only the scheduling cycle reserves, so no other joiner can come between this check and the reservation.
	if refusal = a.shared.joinWait(a.candidate.Policy, a.Plan.Policy, a.pod.Name).Message; refusal == "" {
		a.reservation, refusal = a.shared.index.Reserve(a.candidate, a.Options, a.room, node)
	}
	if refusal != "" {
		a.WakeOnAnyChange()
		return index.Explain(a.candidate.Policy, refusal)
	}
	a.shared.waiting.edit(a.pod.UID, func(*waitingPod) *waitingPod { return nil })
	a.phase, a.awaitsDisk, a.role = reserved, a.Member.AwaitsDisk(), notSeed
	return ""
}

// WhyGroup returns the reserved group and why the member has it, for a log. It
// must be called before the binding cycle.
func (a *Attempt) WhyGroup() (group, reason string) {
	group, reason = a.reservation.Group, a.Plan.WhyGroup(a.Member)
	if group != a.Member.Group {
		reason = fmt.Sprintf("the best node is outside group %q, which it would have had because: %s", a.Member.Group, reason)
	}
	return group, reason
}

// Unreserve gives the place up. It is idempotent.
func (a *Attempt) Unreserve() {
	if a.phase == filtering {
		return
	}
	a.shared.index.Release(a.reservation, a.phase > reserved)
	a.leaveLimiter()
	a.phase, a.reservation = filtering, nil
}

// ConsiderSeed finds out, without a write, whether a reserved pod is due a seed's slot.
func (a *Attempt) ConsiderSeed() {
	if a.Plan.Policy.Spec.Seeds == nil {
		return
	}
	// A pod that awaits a disk is promised nothing, or it could keep the slot
	// from pods that do start. It asks when the disk is there.
	a.role = undecided
	if !a.awaitsDisk {
		_ = a.askForSeed() // The binding cycle asks again, and reports the error.
	}
}

func (a *Attempt) askForSeed() error {
	answer, err := a.shared.seeder.Ask(a.reservation)
	a.seedsAhead = answer.Ahead
	switch {
	case err != nil:
		return err
	case answer.Mark != nil:
		a.role = promisedSeed
	case len(answer.Ahead) > 0:
		a.role = undecided
	default:
		a.role = notSeed
	}
	return nil
}

// AsksForSeed reports whether MarkSeed may have anything to do.
func (a *Attempt) AsksForSeed() bool { return a.role != notSeed }

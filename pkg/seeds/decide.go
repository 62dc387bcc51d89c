package seeds

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// tier ranks a member's claim to one of its group's slots. Lower is better.
type tier int

const (
	healthySeed tier = iota
	readyMember
	seedInMaintenance
	readyInMaintenance
	// returningMember outranks an ailing seed, so that a cluster whose seeds
	// are stuck on dead nodes can start.
	returningMember
	ailingSeed
	unreadyMember
	ineligible
)

// candidate is a member that has a pod.
type candidate struct {
	*Member
	slot bool
	tier tier
	// reason is why it would gain the mark or, if it holds it, lose it.
	reason Reason
	chosen bool
}

// holds reports whether the pod is a seed now, or is about to start as one.
func (c *candidate) holds() bool {
	return c.Stage == Running && c.Marked && c.Group != "" || c.Stage == Promised && c.slot
}

func (c *candidate) change(reason Reason) Change {
	return Change{Name: c.Name, UID: c.UID, Group: c.Group, Reason: reason}
}

type decider struct {
	Input
	Decision Decision

	candidates []candidate
	// anyReady is true if a member is Ready and not on its way out.
	anyReady bool
}

// Decide returns the next step towards the seeds that the policy should have.
func Decide(in Input) Decision {
	d := &decider{Input: in, candidates: make([]candidate, 0, len(in.Members))}
	slots := make(map[types.UID]bool, len(in.Slots))
	for _, slot := range in.Slots {
		slots[slot.UID] = true
	}
	for i := range in.Members {
		if m := &in.Members[i]; m.Stage != Absent {
			d.candidates = append(d.candidates, candidate{Member: m, slot: slots[m.UID], tier: ineligible, reason: ReasonSeedsOff})
			d.anyReady = d.anyReady || m.Ready && !m.Terminating
			delete(slots, m.UID)
		}
	}
	// The informer hides failed pods, so a vanished pod may still have its label.
	for _, slot := range in.Slots {
		if slots[slot.UID] {
			d.Decision.Unmark = append(d.Decision.Unmark, Change{Name: slot.Name, UID: slot.UID, Reason: ReasonGone})
		}
	}
	if in.Spec != nil {
		d.choose()
	}
	d.plan()
	return d.Decision
}

func (d *decider) afterReady() bool { return d.Spec.Mode == v1alpha1.SeedAfterReady }

func (d *decider) always(name string) bool {
	return slices.Contains(d.Spec.Always, v1alpha1.PodName(name))
}

// choose gives each group's slots to its best candidates.
func (d *decider) choose() {
	var founder *candidate
	if d.afterReady() {
		founder = d.found()
	}
	var ranked []*candidate
	for i := range d.candidates {
		switch c := &d.candidates[i]; {
		case c.Stage == Pending || c.Group == "":
		case d.always(c.Name):
			c.chosen, c.reason = true, ReasonAlways
		case c.holds():
			c.tier, c.reason = d.rankSeed(c)
			ranked = append(ranked, c)
		default:
			c.tier, c.reason = d.rankMember(c, c == founder)
			ranked = append(ranked, c)
		}
	}
	ranked = slices.DeleteFunc(ranked, func(c *candidate) bool { return c.tier == ineligible })
	slices.SortStableFunc(ranked, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.preference(), b.preference()))
	})
	taken := map[string]int32{}
	for _, c := range ranked {
		if taken[c.Group] < d.Spec.PerGroup {
			taken[c.Group]++
			c.chosen = true
		}
	}
	if d.afterReady() {
		d.dropUnready(ranked)
		d.Decision.Blocked = d.blocked()
	}
}

// preference orders the candidates of one tier. Lower is better.
func (c *candidate) preference() int {
	order := 0
	for _, worse := range [...]bool{c.Terminating, !c.Ready, c.Maintenance, !c.slot, c.Stage != Promised, c.Stage != Asking} {
		order *= 2
		if worse {
			order++
		}
	}
	return order
}

func (d *decider) rankSeed(c *candidate) (tier, Reason) {
	if d.afterReady() && c.Data != Whole && !c.Ready && (d.Decision.Founder == nil || d.Decision.Founder.UID != c.UID) {
		return ineligible, ReasonNeverReady
	}
	switch {
	case c.Terminating:
		return ailingSeed, ReasonTerminating
	case d.expired(c):
		return ailingSeed, ReasonUnready
	case c.Maintenance:
		return seedInMaintenance, ReasonMaintenance
	}
	return healthySeed, ReasonSurplus
}

// expired reports whether a seed has been unready for too long, and otherwise
// notes when it will have been.
func (d *decider) expired(c *candidate) bool {
	if c.Ready || c.Stage != Running {
		return false
	}
	deadline := c.ReadyChanged.Add(time.Duration(d.Spec.UnreadySeconds) * time.Second)
	if !deadline.After(d.Now) {
		return true
	}
	if d.Decision.Recheck.IsZero() || deadline.Before(d.Decision.Recheck) {
		d.Decision.Recheck = deadline
	}
	return false
}

func (d *decider) rankMember(c *candidate, founder bool) (tier, Reason) {
	switch {
	case c.Terminating:
	case c.Ready && c.Maintenance:
		return readyInMaintenance, ReasonReady
	case c.Ready:
		return readyMember, ReasonReady
	case !d.afterReady():
		return unreadyMember, ReasonFreeSlot
	case founder:
		return unreadyMember, ReasonFounder
	case d.anyReady || c.Data != Whole:
	case c.Stage == Running:
		return unreadyMember, ReasonReturning
	default:
		return returningMember, ReasonReturning
	}
	return ineligible, ""
}

// dropUnready takes the mark from ailing, unready seeds that have no
// successor, if a Ready seed is there for new members to find.
func (d *decider) dropUnready(ranked []*candidate) {
	if !slices.ContainsFunc(d.candidates, func(c candidate) bool { return c.chosen && c.holds() && c.Ready && !c.Terminating }) {
		return
	}
	for _, c := range ranked {
		if c.tier == ailingSeed && !c.Ready {
			c.chosen = false
		}
	}
}

// plan turns the choice into writes.
func (d *decider) plan() {
	awaited := map[string]bool{}
	for i := range d.candidates {
		if c := &d.candidates[i]; c.chosen && (c.Stage != Running || !c.Marked) {
			awaited[c.Group] = true
			d.Decision.Mark = append(d.Decision.Mark, c.change(d.whyMarked(c)))
		}
	}
	for i := range d.candidates {
		switch c := &d.candidates[i]; {
		case c.chosen, c.holds() && c.tier != ineligible && awaited[c.Group]:
			d.Decision.Slots = append(d.Decision.Slots, v1alpha1.SeedSlot{Name: c.Name, UID: c.UID})
		case c.holds():
			d.Decision.Unmark = append(d.Decision.Unmark, c.change(c.reason))
		case c.slot && c.Stage == Running:
			// Its mark may have been written without our hearing of it.
			d.Decision.Unmark = append(d.Decision.Unmark, c.change(ReasonSurplus))
		case c.slot:
			d.Decision.Unmark = append(d.Decision.Unmark, c.change(ReasonNotBound))
		}
	}
}

// whyMarked recalls why a pod that holds a slot on its way to a node was chosen.
func (d *decider) whyMarked(c *candidate) Reason {
	switch {
	case !c.holds() || c.reason == ReasonAlways:
		return c.reason
	case !d.afterReady():
		return ReasonFreeSlot
	case c.Data == Whole:
		return ReasonReturning
	}
	return ReasonFounder
}

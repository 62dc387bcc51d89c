package index

import (
	"fmt"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// StatusDraft is the start of a policy's next status. Every draft has the
// whole roster, so those who queue behind a write usually need no other.
//
// The Draft methods return nil if there is nothing to write.
type StatusDraft struct {
	// Snapshot has the version of the policy that the write must find.
	*Snapshot
	// Status is the policy's with the current roster. Replace its slices, and do not alter them.
	Status v1alpha1.IsolationPolicyStatus
	// Uncertain is true if the API server may not have that version, so that only a
	// write can show what is stored.
	Uncertain bool
}

// DraftStatus drafts a status for the caller to fill in.
func (x *Index) DraftStatus(key Key) (*StatusDraft, error) {
	x.lock()
	defer x.unlock()
	return x.draft(x.lookup(key))
}

// DraftEntry drafts the status that a reserved member needs before its bind.
func (x *Index) DraftEntry(r *Reservation) (*StatusDraft, error) {
	x.lock()
	defer x.unlock()
	_, p, err := x.confirm(r)
	if err != nil || p.hasRecorded(r) {
		return nil, err
	}
	return x.draft(p)
}

// DraftGroups drafts a status that has each member in its group. It fails if
// one of them has been dealt another.
func (x *Index) DraftGroups(key Key, members []*placement.Member) (*StatusDraft, error) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return nil, ErrStale
	}
	plan, needed := x.dealForPlacement(p), false
	for _, m := range members {
		now := plan.Member(m.Name)
		if now == nil || now.Group != m.Group || now.Wait != "" {
			return nil, ErrStale
		}
		needed = needed || now.Lasting && now.Recorded != "" && !p.hasStored(now.Name, now.Recorded)
	}
	if !needed {
		return nil, nil
	}
	return x.draft(p)
}

func (x *Index) draft(p *policy) (*StatusDraft, error) {
	if p == nil || p.stored == nil || x.standingBy {
		return nil, ErrStale
	}
	if p.stored.StatusUnreadable {
		return nil, fmt.Errorf("the status of policy %q cannot be read: %w", p.key.Name, p.stored.Invalid)
	}
	draft := &StatusDraft{Snapshot: x.snapshot(p, x.deal), Status: p.stored.Status, Uncertain: p.uncertain}
	if draft.Planned() {
		draft.Status.Members = p.roster
	}
	return draft, nil
}

// StatusWritten takes in the response to a draft's write.
func (x *Index) StatusWritten(draft *StatusDraft, response *policies.Stored) {
	x.lock()
	defer x.unlock()
	if p := x.lookupSame(response); p != nil {
		x.putPolicy(response, precedenceOfRead(draft.Policy, p.stored))
		p.uncertain = false
	}
}

// StatusWriteFailed notes that a draft may or may not have been stored.
func (x *Index) StatusWriteFailed(draft *StatusDraft) {
	x.lock()
	defer x.unlock()
	if p := x.lookupSame(draft.Policy); p != nil {
		p.uncertain = true
	}
}

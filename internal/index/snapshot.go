package index

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Snapshot is one policy at one moment. It is immutable.
type Snapshot struct {
	Key Key
	// Policy is nil if it does not exist.
	Policy *policies.Stored
	// Plan is nil if the policy is missing or cannot be read, and on a standby.
	// Problem then says so, and Unplanned holds its members.
	Plan      *placement.Plan
	Problem   string
	Unplanned []*facts.Pod
	// FormerFounder is that of an earlier policy of this name, or nil.
	FormerFounder *v1alpha1.Founder
	// Failures describes the writes that keep failing.
	Failures []string
}

// Planned reports whether a snapshot, which may be nil, has a plan.
func (s *Snapshot) Planned() bool { return s != nil && s.Plan != nil }

// Seeds returns the snapshot, which must have a plan, as package seeds reads it.
func (s *Snapshot) Seeds(now time.Time) seeds.Scene {
	return seeds.Scene{Plan: s.Plan, Status: &s.Policy.Status, FormerFounder: s.FormerFounder, Now: now}
}

// Snapshot returns a policy as it is now, or nil if nothing names it. It only
// reads: a new member's group in it is what a deal would give now.
func (x *Index) Snapshot(key Key) *Snapshot {
	x.lock()
	defer x.unlock()
	return x.snapshot(x.lookup(key), x.currentPlan)
}

// Deal is Snapshot, but it keeps the groups that new members have in it, so
// that later plans start from them.
func (x *Index) Deal(key Key) *Snapshot {
	x.lock()
	defer x.unlock()
	return x.snapshot(x.lookup(key), x.deal)
}

// LiveSnapshot is Snapshot with live pods and StatefulSets in place of the cached ones.
func (x *Index) LiveSnapshot(key Key, live Live) *Snapshot {
	x.lock()
	defer x.unlock()
	return x.snapshot(x.lookup(key), func(p *policy) *placement.Plan {
		in, _ := x.gather(p)
		x.overlay(p, &in, live)
		return placement.Compute(in)
	})
}

// Glimpse is a cheap Deal for a backlog. Its plan is right about where pods may go,
// but may be behind in all else. So the named members come with their latest pods.
func (x *Index) Glimpse(key Key, names func(*policies.Stored) []string) (*Snapshot, []*placement.Member) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	s := x.snapshot(p, x.dealForPlacement)
	if !s.Planned() {
		return s, nil
	}
	var members []*placement.Member
	for _, name := range names(p.stored) {
		if m, e := s.Plan.Member(name), p.pods[name]; m != nil && e != nil {
			latest := *m
			latest.Pod = e.facts()
			latest.Judge(m.Served, false, x.clock.Now().Add(-x.failAfter))
			members = append(members, &latest)
		}
	}
	return s, members
}

func (x *Index) snapshot(p *policy, plan func(*policy) *placement.Plan) *Snapshot {
	if p == nil {
		return nil
	}
	s := &Snapshot{Key: p.key, Policy: p.stored, FormerFounder: p.formerFounder, Failures: p.failureMessages()}
	if x.plannable(p) {
		s.Plan = plan(p)
		return s
	}
	s.Problem = x.whyNoPlan(p.key)
	for _, e := range p.pods {
		s.Unplanned = append(s.Unplanned, e.facts())
	}
	slices.SortFunc(s.Unplanned, func(a, b *facts.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// Input returns the facts that a policy's plan would be computed from, or why
// it can have none. The caller may change the result.
func (x *Index) Input(key Key) (in placement.Input, problem string) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return in, x.whyNoPlan(key)
	}
	in, _ = x.gather(p)
	in.Claims, in.Volumes, in.Prebound = maps.Clone(in.Claims), maps.Clone(in.Volumes), maps.Clone(in.Prebound)
	in.Promised = maps.Clone(in.Promised)
	return in, ""
}

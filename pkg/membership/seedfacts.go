package membership

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
	"bulkhead.dev/bulkhead/pkg/seeds"
)

// seedStep is a seed decision with the facts that it was made on.
type seedStep struct {
	seeds.Decision
	plan   *placement.Plan
	stored *storedPolicy
}

// decideSeeds runs seeds.Decide for a usable policy. asker may be nil.
func (x *Index) decideSeeds(p *policy, asker *reservation) *seedStep {
	plan := x.currentPlan(p)
	in := seeds.Input{
		Spec:        plan.Policy.Spec.Seeds,
		Members:     make([]seeds.Member, len(plan.Members)),
		OthersReady: slices.ContainsFunc(plan.Bystanders, func(pod *placement.Pod) bool { return pod.Ready }),
		Slots:       p.stored.Status.SeedSlots,
		Founder:     p.stored.Status.Founder,
		Now:         x.clock.Now(),
	}
	for i, m := range plan.Members {
		in.Members[i] = p.seedFacts(m, asker)
	}
	return &seedStep{Decision: seeds.Decide(in), plan: plan, stored: p.stored}
}

func (p *policy) seedFacts(m *placement.Member, asker *reservation) seeds.Member {
	facts := seeds.Member{Name: m.Name}
	if spec := p.plan.Policy.Spec.Seeds; spec != nil && spec.Mode == v1alpha1.SeedAfterReady {
		facts.Claims, facts.Data = claimsDigest(m.Claims), p.data(m)
	}
	pod := m.Pod
	if pod == nil {
		return facts
	}
	facts.UID, facts.Marked, facts.Terminating = pod.UID, pod.Seed(), pod.Terminating()
	if pod.Bound() {
		facts.Stage, facts.Ready, facts.ReadyChanged = seeds.Running, pod.Ready, pod.ReadyChanged
		facts.Maintenance = p.plan.InMaintenance(m.Node)
		if m.Enrolled {
			facts.Group = pod.Group
		}
		return facts
	}
	facts.Stage = seeds.Pending
	switch r := p.ns.pods[m.Name].reservation; {
	case r == nil:
	case r.promised:
		facts.Stage, facts.Group = seeds.Promised, r.Group
	case r == asker:
		facts.Stage, facts.Group = seeds.Asking, r.Group
	}
	return facts
}

// data sums up what a member's storage may hold.
func (p *policy) data(m *placement.Member) seeds.Data {
	if m.Pod != nil && (p.served[m.Pod.UID] || readyOnce(m.Pod)) {
		return seeds.Whole
	}
	served, data := 0, seeds.Empty
	for _, claim := range m.Claims {
		switch p.wasReady(m, claim) {
		case v1alpha1.WasReadyTrue:
			served++
		case v1alpha1.WasReadyUnknown:
			data = seeds.Unknown
		case v1alpha1.WasReadyFalse:
		}
	}
	switch {
	case served == 0:
		return data
	case served < len(m.Claims) || m.MissingClaim != "":
		return seeds.Partial
	}
	return seeds.Whole
}

func claimsDigest(claims []*placement.Claim) string {
	if len(claims) == 0 {
		return ""
	}
	uids := make([]string, len(claims))
	for i, claim := range claims {
		uids[i] = string(claim.UID)
	}
	slices.Sort(uids)
	sum := sha256.Sum256([]byte(strings.Join(uids, " ")))
	return hex.EncodeToString(sum[:16])
}

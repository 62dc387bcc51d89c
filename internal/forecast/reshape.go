package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Reshaping is an order to replace, scale away or move members, laid over the policy that has them.
type Reshaping struct {
	facts.Order
	Policy *v1alpha1.IsolationPolicy

	rehearsal *rehearsal
	plan      *placement.Plan
	// nodesHidden is true if the world's nodes only stand in for the real ones, and it has no volumes.
	nodesHidden bool
}

// Reshaping finds the policy of an order's target, in a world of one namespace.
// That of an operation that is under way comes first, because its target may be gone.
func (w *World) Reshaping(order facts.Order, nodesHidden bool) (*Reshaping, error) {
	x := w.Index()
	var found []*v1alpha1.IsolationPolicy
	for _, policy := range w.Policies {
		plan := x.Snapshot(index.Key{Namespace: policy.Namespace, Name: policy.Name}).Plan
		if plan == nil {
			continue
		}
		if op := plan.Operation; op != nil && op.Verb == order.Verb && op.Target == order.Target {
			found = []*v1alpha1.IsolationPolicy{policy.IsolationPolicy}
			break
		}
		if slices.ContainsFunc(plan.Members, func(m *placement.Member) bool { return isTarget(order, m) }) {
			found = append(found, policy.IsolationPolicy)
		}
	}
	switch {
	case len(found) > 1:
		return nil, fmt.Errorf("%s is in both policy %s and policy %s: finish that change first", order.Target, found[0].Name, found[1].Name)
	case len(found) == 0 && takesSet(order):
		return nil, fmt.Errorf("no policy in this namespace has members of a StatefulSet %q", order.Target)
	case len(found) == 0:
		return nil, fmt.Errorf("no policy in this namespace has a member %q", order.Target)
	}
	r := &Reshaping{Order: order, Policy: found[0], nodesHidden: nodesHidden}
	r.rehearsal, r.plan = w.newRehearsal(r.Policy, r.Policy.Status.SchedulerNames)
	return r, nil
}

func takesSet(order facts.Order) bool {
	return order.Verb == facts.Scale || order.Verb == facts.Rebalance
}

func isTarget(order facts.Order, m *placement.Member) bool {
	if m.Outside != nil || m.Strayed != nil {
		return false
	}
	if takesSet(order) {
		return m.Set != nil && m.Set.Name == order.Target
	}
	return m.Name == order.Target
}

// Steps returns what the order takes, or why it cannot be carried out. There are none if it has been.
func (r *Reshaping) Steps() (steps []facts.Step, err error) {
	at := slices.IndexFunc(r.plan.Members, func(m *placement.Member) bool { return isTarget(r.Order, m) })
	switch m := r.plan.Members[at]; r.Verb {
	case facts.Replace:
		steps = []facts.Step{{Member: m.Name, From: groupOf(m)}}
	case facts.Scale:
		steps, err = r.scaleSteps(m.Set)
	case facts.Move:
		steps, err = r.moveSteps(m)
	case facts.Rebalance:
		steps, err = r.rebalanceSteps(m.Workload)
	}
	for _, step := range steps {
		err = cmp.Or(err, r.check(step))
	}
	return steps, err
}

func groupOf(m *placement.Member) string {
	if m.Bound() {
		return m.Pod.Group
	}
	return cmp.Or(m.Recorded, m.Group)
}

func (r *Reshaping) scaleSteps(set *facts.StatefulSet) (steps []facts.Step, err error) {
	switch size := set.End - set.First; {
	case r.Replicas > size:
		return nil, fmt.Errorf("StatefulSet %s has %d replicas, and this command only removes members: `kubectl scale` adds them", set.Name, size)
	case size > v1alpha1.MaxLastingMembers:
		return nil, fmt.Errorf("StatefulSet %s is past a policy's limit of %d members: `kubectl scale` removes those that never ran", set.Name, v1alpha1.MaxLastingMembers)
	case r.KeepClaims && set.DeletesClaimsOnScale():
		return nil, fmt.Errorf("--keep-claims needs persistentVolumeClaimRetentionPolicy.whenScaled: Retain in StatefulSet %s, or Kubernetes deletes them", set.Name)
	}
	for ordinal := set.End - 1; ordinal >= set.First+r.Replicas; ordinal-- {
		step := facts.Step{Member: set.Name + "-" + strconv.Itoa(ordinal)}
		if m := r.plan.Member(step.Member); m != nil {
			step.From = groupOf(m)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (r *Reshaping) moveSteps(m *placement.Member) ([]facts.Step, error) {
	var groups []string
	for _, g := range r.plan.Groups {
		groups = append(groups, g.Name)
	}
	switch {
	case groupOf(m) == r.Group:
		return nil, nil
	case len(r.Policy.Spec.Groups) > 0 && !slices.Contains(groups, r.Group):
		return nil, fmt.Errorf("policy %s has no group %q, but %s", r.Policy.Name, r.Group, facts.List(groups))
	case r.whyFixed(m) != "":
		return nil, fmt.Errorf("%s cannot move: %s", m.Name, r.whyFixed(m))
	}
	trial := *r.rehearsal
	move, wait := trial.move(m, groupOf(m), r.Group, r.KeepDisk)
	if over := placement.Compute(trial.in).OverCapacity(); wait == "" && len(over) > 0 && len(over) >= len(r.plan.OverCapacity()) {
		wait = over[0]
	}
	switch {
	case wait != "":
		return nil, fmt.Errorf("%s would have no place in group %s: %s", m.Name, r.Group, wait)
	case m.Set == nil && move.NeedsDisk:
		return nil, fmt.Errorf("%s is no StatefulSet's, and might come back under another name: it can move only with its disk, under --keep-disk", m.Name)
	}
	return []facts.Step{stepOf(move)}, nil
}

func stepOf(move Move) facts.Step {
	return facts.Step{Member: move.Member, From: move.From, To: move.To, KeepsDisk: !move.NeedsDisk}
}

// whyFixed says what would take a member back to its group after a move, or returns "".
func (r *Reshaping) whyFixed(m *placement.Member) string {
	switch assigned := string(r.Policy.Spec.Assignments[m.Name]); {
	case m.Pinned(), m.Set != nil && m.Set.Pin != "":
		return "its label " + v1alpha1.LabelRequestedGroup + " pins it"
	case assigned != "" && assigned != r.Group:
		return fmt.Sprintf("spec.assignments puts it in group %s, so change or remove that first", assigned)
	}
	return ""
}

func (r *Reshaping) rebalanceSteps(workload facts.Workload) (steps []facts.Step, err error) {
	mayMove := func(m *placement.Member) bool {
		return m.Workload == workload && r.whyFixed(m) == "" && !r.alwaysSeed(m.Name)
	}
	for _, move := range r.rehearsal.eveningMoves(mayMove, r.KeepDisk) {
		steps = append(steps, stepOf(move))
	}
	if uneven := r.plan.WhyUneven(workload); len(steps) == 0 && uneven != "" {
		return nil, fmt.Errorf("%s, but no member can move: the emptier groups have no place for one, or spec.assignments holds them all", uneven)
	}
	return steps, nil
}

func (r *Reshaping) alwaysSeed(name string) bool {
	return r.Policy.Spec.Seeds != nil && slices.Contains(r.Policy.Spec.Seeds.Always, v1alpha1.PodName(name))
}

// check says why a step cannot begin. It is asked again just before each does.
func (r *Reshaping) check(step facts.Step) error {
	switch m := r.plan.Member(step.Member); {
	case m == nil, m.Set != nil && !m.Set.Wants(m.Ordinal):
		return fmt.Errorf("%s is not a member that is wanted", step.Member)
	case !m.Lasting:
		return fmt.Errorf("%s does not keep its name or its group: it is no StatefulSet's, and spec.stableNames does not cover it", m.Name)
	case m.Orphaned():
		return fmt.Errorf("the StatefulSet of %s is gone, so nothing would make its pod again", m.Name)
	case step.From != "" && groupOf(m) != step.From:
		return fmt.Errorf("%s is in group %q, and not in %q", m.Name, groupOf(m), step.From)
	case !step.KeepsDisk && r.alwaysSeed(m.Name):
		return fmt.Errorf("spec.seeds.always names %s, which would be a seed with no data: take it out first", m.Name)
	case step.KeepsDisk && m.State == facts.Retired:
		return fmt.Errorf("the database has let %s go, so it cannot come back on its disk: leave out --keep-disk", m.Name)
	case r.Verb == facts.Replace && len(m.Claims) == 0 && (m.Set == nil || len(m.Set.Mounts) == 0):
		return fmt.Errorf("%s has no claim of its own, and so no disk to replace", m.Name)
	}
	return nil
}

// Subject is what a step acts on.
type Subject struct {
	// Pod is empty if there is none. Claims are by name.
	Pod    types.UID
	Claims map[string]types.UID
	// New is true if the database has never known the member, which has no node either.
	New bool
}

// Subject returns a member as it is now.
func (r *Reshaping) Subject(member string) (s Subject) {
	m := r.plan.Member(member)
	if m == nil {
		return s
	}
	if m.Pod != nil {
		s.Pod = m.Pod.UID
	}
	s.Claims, s.New = map[string]types.UID{}, m.State == facts.New
	for _, claim := range m.Claims {
		// An absent member also has the claims that only name it, such as a backup's clone.
		if m.Pod != nil || m.Set == nil || m.Set.MakesClaim(claim.Name, m.Name) {
			s.Claims[claim.Name] = claim.UID
		}
	}
	return s
}

// Confirm says why an operation's step, which has waited for its turn, is no longer the one that its user agreed to.
func (r *Reshaping) Confirm(op *facts.Operation) error {
	step := op.Step()
	if err := r.check(step); err != nil {
		return err
	}
	switch m := r.plan.Member(step.Member); {
	case op.Claims != nil && !maps.Equal(op.Claims, r.Subject(m.Name).Claims):
		return fmt.Errorf("%s has other claims than those that were shown", m.Name)
	case r.Verb == facts.Scale && !r.NoEdit && m.Ordinal != m.Set.End-1:
		return fmt.Errorf("StatefulSet %s has grown to %d replicas", m.Set.Name, m.Set.End-m.Set.First)
	case r.Verb == facts.Scale && r.KeepClaims && m.Set.DeletesClaimsOnScale():
		return fmt.Errorf("StatefulSet %s now deletes the claims of a member that it scales away", m.Set.Name)
	case r.nodesHidden || step.To == "":
		return nil
	}
	trial, m := *r.rehearsal, r.plan.Member(step.Member)
	if wait := trial.tryMove(m, Move{Member: m.Name, From: step.From, To: step.To, NeedsDisk: !step.KeepsDisk}); wait != "" {
		return fmt.Errorf("%s would have no place in group %s: %s", m.Name, step.To, wait)
	}
	return nil
}

// HasLeft reports whether a member has no pod, and none will be made for it.
func (r *Reshaping) HasLeft(member string) bool {
	m := r.plan.Member(member)
	return m == nil || m.ScaledAway() && m.Pod == nil
}

// Arrived reports whether a member that has been moved and has recovered is recorded in its new
// group, or has been scaled away. It fails if it has come back in another.
func (r *Reshaping) Arrived(step facts.Step) (bool, error) {
	m := r.plan.Member(step.Member)
	switch {
	case r.HasLeft(step.Member):
		return true, nil
	case !m.Bound():
		return false, nil
	case m.Pod.Group != step.To:
		return false, fmt.Errorf("%s has come back in group %q, and not in %q", m.Name, m.Pod.Group, step.To)
	}
	inRoster := slices.ContainsFunc(r.Policy.Status.Members, func(entry v1alpha1.Member) bool { return entry.Name == m.Name && entry.Group == step.To })
	return inRoster && !slices.ContainsFunc(m.Claims, func(claim *facts.Claim) bool { return claim.RecordOf(m.Name).Group != step.To }), nil
}

package forecast

import (
	"maps"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// eveningMoves plans without the StatefulSets' pods, so that their volumes are
// weighed, and the moves that spec.assignments has already count as made.
func (r *rehearsal) eveningMoves() (moves []Move) {
	in := r.in
	in.Pods = slices.DeleteFunc(slices.Clone(in.Pods), func(pod *facts.Pod) bool {
		_, stateful := pod.Workload.StatefulSet()
		return stateful
	})
	plan, trial := placement.Compute(in), *r
	for _, move := range plan.EveningMoves(func(move placement.Move) bool { return trial.tryMove(plan.Member(move.Member), move) }) {
		moves = append(moves, Move(move))
	}
	return moves
}

// tryMove makes a move on paper, unless the member would then wait.
func (r *rehearsal) tryMove(m *placement.Member, move placement.Move) bool {
	next, policy := *r, r.in.Layout.Policy.DeepCopy()
	if policy.Spec.Assignments == nil {
		policy.Spec.Assignments = map[string]v1alpha1.Name{}
	}
	policy.Spec.Assignments[m.Name] = v1alpha1.Name(move.To)
	in := &next.in
	in.Layout, in.Claims, in.Reserved = placement.NewLayout(policy, in.Layout.Nodes), maps.Clone(in.Claims), maps.Clone(in.Reserved)
	if move.NeedsDisk {
		for _, claim := range m.Claims {
			delete(in.Claims, claim.Name)
		}
	}
	in.Pods = next.withNextPod(m)
	uid := in.Pods[len(in.Pods)-1].UID
	delete(in.Reserved, uid)
	place, wait := next.choose(placement.Compute(*in), m.Name)
	if wait != "" {
		return false
	}
	in.Reserved[uid] = place
	*r = next
	return true
}

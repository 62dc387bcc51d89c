package isolationgroups

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// PreScore spares other pods the Score.
func (*Plugin) PreScore(_ context.Context, cycle fwk.CycleState, _ *corev1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	if stateOf(cycle) == nil {
		return fwk.NewStatus(fwk.Skip)
	}
	return nil
}

// Score returns the node's cost, which NormalizeScore turns round.
func (*Plugin) Score(_ context.Context, cycle fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	if s := stateOf(cycle); s != nil {
		return s.attempt.Cost(node.Node().Name), nil
	}
	return 0, nil
}

// ScoreExtensions implements fwk.ScorePlugin.
func (p *Plugin) ScoreExtensions() fwk.ScoreExtensions { return p }

// NormalizeScore scores by rank, so that the best nodes lead by half the scale
// however small the difference in cost.
func (*Plugin) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *corev1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	costs := make([]int64, len(scores))
	for i := range scores {
		costs[i] = scores[i].Score
	}
	slices.Sort(costs)
	costs = slices.Compact(costs)
	for i := range scores {
		rank, _ := slices.BinarySearch(costs, scores[i].Score)
		scores[i].Score = fwk.MaxScore / int64(1+rank)
	}
	return nil
}

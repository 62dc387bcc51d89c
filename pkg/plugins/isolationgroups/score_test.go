package isolationgroups

import (
	"slices"
	"testing"

	fwk "k8s.io/kube-scheduler/framework"
)

func TestScoresFollowRankAndNotDistance(t *testing.T) {
	scores := fwk.NodeScoreList{{Score: 1 << 40}, {Score: 7}, {Score: 8}, {Score: 7}}
	if status := (&Plugin{}).NormalizeScore(t.Context(), nil, nil, scores); !status.IsSuccess() {
		t.Fatal(status)
	}
	if want := (fwk.NodeScoreList{{Score: 33}, {Score: 100}, {Score: 50}, {Score: 100}}); !slices.Equal(scores, want) {
		t.Errorf("got %v, want %v", scores, want)
	}
}

package capacity

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEssentialDomains(t *testing.T) {
	type needs struct {
		count   int
		domains []int
	}
	for _, test := range []struct {
		name      string
		needs     []needs
		own, want []int
	}{
		{name: "none without needs"},
		{name: "a need's only domain", needs: []needs{{1, []int{2}}}, want: []int{2}},
		{name: "none if it has a choice", needs: []needs{{1, []int{0, 1}}}},
		{name: "all that it needs", needs: []needs{{2, []int{0, 1}}}, want: []int{0, 1}},
		{name: "an earlier need makes way", needs: []needs{{1, []int{0, 1}}, {1, []int{0}}}, want: []int{0, 1}},
		{name: "a spare domain frees a whole chain", needs: []needs{{1, []int{0, 1}}, {1, []int{1, 2}}, {1, []int{2, 3}}}},
		{name: "but not a need outside it", needs: []needs{{1, []int{0}}, {1, []int{0, 1, 2}}}, want: []int{0}},
		{name: "an unmet need hides no later one", needs: []needs{{3, []int{0}}, {1, []int{0, 1}}}, want: []int{0, 1}},
		{name: "a taker with no other domain may displace one", needs: []needs{{2, []int{0, 1}}}, own: []int{0}, want: []int{1}},
		{name: "but not if it has another", needs: []needs{{2, []int{0, 1}}}, own: []int{0, 3}, want: []int{0, 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := newMatching(4)
			for _, n := range test.needs {
				m.add(n.domains, n.count)
			}
			if diff := cmp.Diff(test.want, slices.Collect(m.essential(test.own).All())); diff != "" {
				t.Errorf("essential (-want +got):\n%s", diff)
			}
		})
	}
}

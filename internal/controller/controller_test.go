package controller

import (
	"slices"
	"testing"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestOnlyASyncThatIsSafeWhenLateIsSpaced(t *testing.T) {
	passes := []string{"x"}
	for _, tc := range []struct {
		name       string
		status     v1alpha1.DisruptionStatus
		wantPrompt []string
	}{
		{"the budget may be open", v1alpha1.DisruptionStatus{}, []string{"passes", "disruption"}},
		{"passes are out", v1alpha1.DisruptionStatus{Passes: passes, Floors: []v1alpha1.Floor{{}}}, []string{"passes"}},
		{"a scale-in is allowed too", v1alpha1.DisruptionStatus{Passes: passes, Floors: []v1alpha1.Floor{{Spare: []int64{0}}}}, []string{"passes", "disruption"}},
	} {
		f := newFixture(t, guarded)
		f.add(f.Pod("x"))
		f.guards.Set(f.key, guard{report: disruption.Report{Status: tc.status}})
		var prompt []string
		for _, l := range f.loops() {
			if l.delay <= atOnce && (l.spacing == nil || l.spacing(f.key) == 0) {
				prompt = append(prompt, l.name)
			}
		}
		if !slices.Equal(prompt, tc.wantPrompt) {
			t.Errorf("when %s, the loops that do not wait are %v, want %v", tc.name, prompt, tc.wantPrompt)
		}
	}
}

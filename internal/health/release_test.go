package health_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestAReleaseIsReadyOnlyOnceItsSetIsRolledOut(t *testing.T) {
	const waits = "not yet rolled out"
	for name, test := range map[string]struct {
		edit func(*scene, *v1alpha1.RolloutStatus)
		want string
	}{
		"all is done":                     {func(*scene, *v1alpha1.RolloutStatus) {}, ""},
		"the set has yet to be applied":   {func(s *scene, _ *v1alpha1.RolloutStatus) { s.StatefulSets[0].Annotations = nil }, `release: "2", in place of ""`},
		"its controller has not seen it":  {func(s *scene, _ *v1alpha1.RolloutStatus) { s.StatefulSets[0].Generation++ }, waits},
		"the report is of the last one":   {func(_ *scene, r *v1alpha1.RolloutStatus) { r.StableRevision, r.UpdateRevision = "v1", "v1" }, waits},
		"it is of an earlier time on it":  {func(s *scene, _ *v1alpha1.RolloutStatus) { s.revise("v2", "v2", "v1") }, waits},
		"the last pod awaits its check":   {func(_ *scene, r *v1alpha1.RolloutStatus) { r.StableRevision = "v1" }, waits},
		"so does the last pod of an undo": {func(_ *scene, r *v1alpha1.RolloutStatus) { r.Undoing = true }, waits},
		"a set that updates itself needs no report": {func(s *scene, r *v1alpha1.RolloutStatus) {
			s.set().UpdateStrategy.Type, *r = appsv1.RollingUpdateStatefulSetStrategyType, v1alpha1.RolloutStatus{}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, `disruption: {}, rollout: {release: "2"}`, "a@a1 b@b1")
			s.StatefulSets[0].Annotations = map[string]string{v1alpha1.AnnotationRelease: "2"}
			s.set().UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
			s.revise("v2", "v2", "v2")
			rollout := v1alpha1.RolloutStatus{StatefulSet: "db", StableRevision: "v2", UpdateRevision: "v2"}
			test.edit(s, &rollout)
			in := s.input()
			in.Rollouts = []v1alpha1.RolloutStatus{rollout}
			ready := meta.FindStatusCondition(health.Assess(in).Conditions, v1alpha1.ConditionReady)
			reason := map[bool]string{true: v1alpha1.ReasonMembersReady, false: v1alpha1.ReasonNotReleased}[test.want == ""]
			if ready.Reason != reason || !strings.Contains(ready.Message, test.want) {
				t.Errorf("got %+v, want %s with %q", ready, reason, test.want)
			}
		})
	}
}

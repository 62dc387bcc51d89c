package crd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func testMaxUnavailable(t *testing.T, env *cluster.Env) {
	for value, limitOfTen := range map[string]int{`1`: 1, `1000`: 1000, `1%`: 1, `39%`: 3, `100%`: 10} {
		env.Must(apply(t, env, "good", "disruption: {maxUnavailable: "+value+"}"))
		if got := env.Policy("good").Spec.Disruption.Limit(10); got != limitOfTen {
			t.Errorf("%s lets %d of ten be down, want %d", value, got, limitOfTen)
		}
	}
	for _, value := range []string{`0`, `-1`, `1001`, `0%`, `101%`, `05%`, `1.5%`, `"2"`, `all`, `""`} {
		err := apply(t, env, "bad", "disruption: {maxUnavailable: "+value+"}")
		wantRefusal(t, err, "spec.disruption.maxUnavailable", "a number from 1 to 1000, or a share")
	}
}

func testDisruptionFields(t *testing.T, env *cluster.Env) {
	env.Must(apply(t, env, "db", "disruption: {}, rollout: {}"))
	spec := env.Policy("db").Spec
	if !cmp.Equal(spec.Disruption.MaxUnavailable, new(intstr.FromInt32(1))) || !cmp.Equal(spec.Rollout, &v1alpha1.Rollout{CanarySeconds: new(int32(60))}) {
		t.Errorf("empty fields became %+v and %+v", spec.Disruption, spec.Rollout)
	}
	wantRefusal(t, apply(t, env, "db", "rollout: {}"), "spec.rollout", "needs disruption")
	wantRefusal(t, apply(t, env, "db", "disruption: {}, rollout: {canarySeconds: -1}"), "spec.rollout.canarySeconds")
	env.Must(apply(t, env, "db", "disruption: {}, rollout: {canarySeconds: 0}"))
	if got := *env.Policy("db").Spec.Rollout.CanarySeconds; got != 0 {
		t.Errorf("canarySeconds of 0 became %d", got)
	}

	eight := strings.Repeat("{app: x},", 8)
	env.Must(apply(t, env, "db", "disruption: {checks: ["+eight+"]}, rollout: {pauseAfter: Group, release: '1.4', last: ["+eight+"]}"))
	for spec, field := range map[string]string{
		"disruption: {checks: [{}]}":                                           "spec.disruption.checks[0]",
		"disruption: {checks: [{'a b': x}]}":                                   "spec.disruption.checks[0]",
		"disruption: {checks: [{app: 'x,y'}]}":                                 "spec.disruption.checks[0].app",
		"disruption: {checks: [" + eight + "{a: b}]}":                          "spec.disruption.checks",
		"disruption: {}, rollout: {last: [{}]}":                                "spec.rollout.last[0]",
		"disruption: {}, rollout: {last: [" + eight + "{a: b}]}":               "spec.rollout.last",
		"disruption: {}, rollout: {pauseAfter: Check}":                         "spec.rollout.pauseAfter",
		"disruption: {}, rollout: {release: " + strings.Repeat("x", 254) + "}": "spec.rollout.release",
	} {
		wantRefusal(t, apply(t, env, "db", spec), field)
	}

	want := v1alpha1.IsolationPolicyStatus{
		Disruption: &v1alpha1.DisruptionStatus{Group: "a", Down: []string{"db-0"}, Passes: []string{"db-3"}},
		Rollouts: []v1alpha1.RolloutStatus{{
			StatefulSet: "db", StableRevision: "db-1", UpdateRevision: "db-2", Outdated: 5, Canary: "db-0", CanaryPassed: true,
			Batch: []v1alpha1.BatchMember{{Name: "db-3", UID: "u"}}, Undoing: true, ChecksWaived: true, Step: &v1alpha1.RolloutStep{},
			Approval: &v1alpha1.Approval{ID: "id", After: v1alpha1.StopGroup, Next: v1alpha1.RolloutStep{Group: "b", Stage: 1}},
		}},
	}
	for i := range 16 {
		want.Conditions = append(want.Conditions, metav1.Condition{
			Type: fmt.Sprint("C", i), Status: metav1.ConditionTrue, Reason: "R", LastTransitionTime: metav1.Unix(1, 0),
		})
	}
	env.Must(cluster.EditStatus(t.Context(), env.Cluster.Policies(env.Namespace), "db", func(policy *v1alpha1.IsolationPolicy) {
		policy.Status = want
	}))
	if diff := cmp.Diff(want, env.Policy("db").Status); diff != "" {
		t.Errorf("the status (-written +stored):\n%s", diff)
	}
}

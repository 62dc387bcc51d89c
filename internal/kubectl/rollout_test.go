package kubectl

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"bulkhead.dev/bulkhead/test/sketch"
)

func TestRolloutProgressBelievesOnlyACurrentStatus(t *testing.T) {
	const (
		done     = `conditions: [{type: RolledOut, status: "True", message: none is outdated}]`
		reported = "status: {rollouts: [{statefulSet: db, updateRevision: v2}], "
	)
	for _, tc := range []struct {
		name, policy       string
		edit               func(*appsv1.StatefulSet)
		want               string
		complete, hopeless bool
	}{
		{name: "complete", policy: reported + done + "}", want: "rolled out: none is outdated", complete: true},
		{name: "no report", policy: "{}", want: "the current spec"},
		{name: "a report on an older spec", policy: "metadata: {generation: 2}\n" + reported + done + "}", want: "the current spec"},
		{name: "a set that is not reported yet", policy: "status: {" + done + "}", want: "the change to StatefulSet db"},
		{
			name: "an edit that Kubernetes has not seen", policy: reported + done + "}", want: "the change to StatefulSet db",
			edit: func(set *appsv1.StatefulSet) { set.Generation++ },
		}, {
			name: "a revision that the scheduler has not seen", policy: reported + done + "}", want: "the change to StatefulSet db",
			edit: func(set *appsv1.StatefulSet) { set.Status.UpdateRevision = "v3" },
		}, {
			name: "another policy's set", policy: "status: {" + done + "}", want: "rolled out", complete: true,
			edit: func(set *appsv1.StatefulSet) { set.Spec.Template.Labels = nil },
		}, {
			name: "paused", want: "Paused: 2 are outdated",
			policy: reported + `conditions: [{type: RolledOut, status: "False", reason: Paused, message: 2 are outdated}]}`,
		}, {
			name: "a set that Bulkhead does not roll", want: "NotOnDelete", hopeless: true,
			policy: `status: {conditions: [{type: RolledOut, status: "False", reason: NotOnDelete}]}`,
			edit: func(set *appsv1.StatefulSet) {
				set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			set := sketch.Set(3)
			set.Spec.UpdateStrategy.Type, set.Status.UpdateRevision = appsv1.OnDeleteStatefulSetStrategyType, "v2"
			if tc.edit != nil {
				tc.edit(&set)
			}
			got := progressOf(sketch.Policy(t, tc.policy), []appsv1.StatefulSet{set})
			if !strings.Contains(got.text, tc.want) || got.complete != tc.complete || got.hopeless != tc.hopeless {
				t.Errorf("got %+v, want %q, complete=%t and hopeless=%t", got, tc.want, tc.complete, tc.hopeless)
			}
		})
	}
}

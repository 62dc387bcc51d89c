package apiwriter_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/sketch"
)

func TestALiveReadListsEveryStatefulSetUnlessOnlyOneCanMatter(t *testing.T) {
	const all, one = "", "metadata.name=db"
	ofOtherSet := func(p *corev1.Pod) { p.Name, p.OwnerReferences[0].Name = "other-0", "other" }
	other := sketch.Set(1)
	other.Name = "other"
	for _, tc := range []struct {
		name   string
		cached []appsv1.StatefulSet
		live   corev1.Pod
		want   string
	}{
		{"one set", []appsv1.StatefulSet{sketch.Set(1)}, sketch.Pod(0), one},
		{"one set and a Deployment", []appsv1.StatefulSet{sketch.Set(1)}, sketch.Pod(0, sketch.Deployed), one},
		{"two sets", []appsv1.StatefulSet{sketch.Set(1), other}, sketch.Pod(0), all},
		{"a second set that the cache has yet to see", []appsv1.StatefulSet{sketch.Set(1)}, sketch.Pod(0, ofOtherSet), all},
		{"a first set that it has yet to see", nil, sketch.Pod(0), all},
	} {
		x := index.New(clock.RealClock{}, 1)
		x.Load(index.Objects{Policies: sketch.Stored(t, "spec: {}"), StatefulSets: slices.Clone(tc.cached)})
		client := fake.NewSimpleClientset(&tc.live)
		live, err := apiwriter.New(x, nil).Using(client).ReadWorkloads(t.Context(), x.Snapshot(index.Key{Namespace: "ns", Name: "db"}))
		if err != nil || len(live.Pods) != 1 {
			t.Fatalf("%s: read %d pods, with error %v", tc.name, len(live.Pods), err)
		}
		got := client.Actions()[1].(clienttesting.ListAction).GetListRestrictions().Fields.String()
		if got != tc.want || (live.OnlySet == "") != (tc.want == all) {
			t.Errorf("%s: listed the sets with %q as OnlySet %q, want %q", tc.name, got, live.OnlySet, tc.want)
		}
	}
}

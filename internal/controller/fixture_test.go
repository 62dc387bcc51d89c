package controller

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/core"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/test/fakeapi"
	"bulkhead.dev/bulkhead/test/testobjects"
)

// fixture runs one sync at a time, to show which writes it makes and in what
// order. What those writes do is proved in test/integration.
type fixture struct {
	*Controller
	*fakeapi.API
	key      index.Key
	registry *prometheus.Registry
}

// newFixture has the nodes n1 and n2, and a policy unless spec is empty.
func newFixture(t *testing.T, spec string) *fixture {
	t.Helper()
	f := &fixture{API: fakeapi.New(t), key: index.Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName}, registry: prometheus.NewRegistry()}
	members, err := core.New(core.Config{
		Informers: informers.NewSharedInformerFactory(f.Typed, 0), Dynamic: f.Dynamic, Clock: clock.RealClock{},
	})
	if err != nil {
		t.Fatal(err)
	}
	reporter, err := NewReporter(events.NewFakeRecorder(1000), f.registry, members.Index)
	if err != nil {
		t.Fatal(err)
	}
	f.Controller = &Controller{Core: members, Client: f.Typed, PassClient: f.Typed, Reporter: reporter}
	f.Index.Load(index.Objects{Nodes: []corev1.Node{*testobjects.Node("n1"), *testobjects.Node("n2")}})
	if spec != "" {
		f.Index.Load(index.Objects{Policies: []*policies.Stored{f.PutPolicy(spec, `{}`)}})
	}
	return f
}

func (f *fixture) add(object runtime.Object) { f.Add(f.Index, object) }

// addReadyMember adds one of group a on n1, which a budget can name.
func (f *fixture) addReadyMember(name string) {
	pod := f.Bound(f.Pod(name), "n1", "a")
	pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	f.add(pod)
}

// wantWrites runs a sync, which must fail if and only if a write is refused.
func (f *fixture) wantWrites(sync func(context.Context, index.Key) (time.Duration, error), want ...string) {
	f.T.Helper()
	if _, err := sync(f.T.Context(), f.key); (err != nil) != (len(f.Refused) > 0) {
		f.T.Fatalf("the sync's error is %v", err)
	}
	f.WantWrites(want...)
}

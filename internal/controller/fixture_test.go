package controller

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/core"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/testobjects"
)

// fixture runs one sync at a time, to show which writes it makes and in what
// order. What those writes do is proved in test/integration.
type fixture struct {
	*Controller
	testobjects.Builder
	key      index.Key
	client   *fake.Clientset
	registry *prometheus.Registry
	policy   *unstructured.Unstructured
	// writes holds each write that was tried, and refused those that fail.
	writes  []string
	refused map[string]bool
}

const writeStatus = "update status"

// newFixture has the nodes n1 and n2, and a policy unless spec is empty.
func newFixture(t *testing.T, spec string) *fixture {
	t.Helper()
	f := &fixture{
		Builder: testobjects.Builder{T: t}, key: index.Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName},
		client: fake.NewSimpleClientset(), registry: prometheus.NewRegistry(), refused: map[string]bool{},
	}
	dynamic := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	dynamic.PrependReactor("update", "*", f.updateStatus)
	dynamic.PrependReactor("create", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return false, nil, f.note("create policy")
	})
	f.client.PrependReactor("*", "*", f.notePatchOrUpdate)
	members, err := core.New(core.Config{
		Informers: informers.NewSharedInformerFactory(f.client, 0), Dynamic: dynamic, Clock: clock.RealClock{},
	})
	if err != nil {
		t.Fatal(err)
	}
	reporter, err := NewReporter(events.NewFakeRecorder(1000), f.registry, members)
	if err != nil {
		t.Fatal(err)
	}
	f.Controller = &Controller{Core: members, Client: f.client, Reporter: reporter}
	f.index().Load(index.Objects{Nodes: []corev1.Node{*testobjects.Node("n1"), *testobjects.Node("n2")}})
	if spec != "" {
		f.policy = f.RawPolicy(spec, `{}`)
		f.index().Load(index.Objects{Policies: []*policies.Stored{policies.Decode(f.policy)}})
	}
	return f
}

func (f *fixture) note(write string) error {
	f.writes = append(f.writes, write)
	if f.refused[write] {
		return errors.New("refused: " + write)
	}
	return nil
}

func (f *fixture) updateStatus(action clienttesting.Action) (bool, runtime.Object, error) {
	if err := f.note(writeStatus); err != nil {
		return true, nil, err
	}
	f.policy.Object["status"] = action.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured).Object["status"]
	f.policy.SetResourceVersion(f.NextVersion())
	return true, f.policy.DeepCopy(), nil
}

// notePatchOrUpdate also gives each written object a new version, as a server would.
func (f *fixture) notePatchOrUpdate(action clienttesting.Action) (bool, runtime.Object, error) {
	var write string
	switch action := action.(type) {
	case clienttesting.PatchActionImpl:
		write = "patch " + action.Name
	case clienttesting.UpdateActionImpl:
		write = "explain " + action.Object.(*corev1.Pod).Name
	default:
		return false, nil, nil
	}
	if err := f.note(write); err != nil {
		return true, nil, err
	}
	_, written, err := clienttesting.ObjectReaction(f.client.Tracker())(action)
	if err == nil {
		written.(interface{ SetResourceVersion(string) }).SetResourceVersion(f.NextVersion())
	}
	return true, written, err
}

func (f *fixture) add(object runtime.Object) {
	f.T.Helper()
	if err := f.client.Tracker().Add(object); err != nil {
		f.T.Fatal(err)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		f.index().Load(index.Objects{Pods: []corev1.Pod{*object}})
	case *corev1.PersistentVolumeClaim:
		f.index().Load(index.Objects{Claims: []corev1.PersistentVolumeClaim{*object}})
	}
}

// wantWrites runs a sync, which must fail if and only if a write is refused.
func (f *fixture) wantWrites(sync func(context.Context, index.Key) (time.Duration, error), want ...string) {
	f.T.Helper()
	f.writes = nil
	_, err := sync(f.T.Context(), f.key)
	if diff := cmp.Diff(want, f.writes, cmpopts.EquateEmpty()); diff != "" || (err != nil) != (len(f.refused) > 0) {
		f.T.Fatalf("error %v, and writes (-want +got):\n%s", err, diff)
	}
}

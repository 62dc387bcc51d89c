// Package fakeapi notes the writes of a unit test in order, and refuses those
// that it is told to. What a write does is proved on a real API server.
package fakeapi

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/testobjects"
)

// WriteStatus is how a write of the policy's status is noted. The others are
// "create policy", "patch NAME", and "explain POD" for a pod's status.
const WriteStatus = "update status"

// API holds one policy, and any objects of Kubernetes' own.
type API struct {
	testobjects.Builder
	Typed   *fake.Clientset
	Dynamic *dynamicfake.FakeDynamicClient
	// Refused holds the writes that fail.
	Refused map[string]bool

	policy *unstructured.Unstructured
	writes []string
}

// New returns an API that holds nothing.
func New(t *testing.T) *API {
	a := &API{
		Builder: testobjects.Builder{T: t}, Refused: map[string]bool{},
		Typed: fake.NewSimpleClientset(), Dynamic: dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()),
	}
	a.Dynamic.PrependReactor("update", "*", a.updateStatus)
	a.Dynamic.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return a.policy != nil, a.policy.DeepCopy(), nil
	})
	a.Dynamic.PrependReactor("create", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return false, nil, a.note("create policy")
	})
	a.Typed.PrependReactor("*", "*", a.patchOrUpdate)
	return a
}

// PutPolicy stores the next generation of the policy, from the JSON of its spec and status.
func (a *API) PutPolicy(spec, status string) *policies.Stored {
	a.policy = a.RawPolicy(spec, status)
	return a.StoredPolicy()
}

// StoredPolicy returns the policy as the writes have left it.
func (a *API) StoredPolicy() *policies.Stored { return policies.Decode(a.policy) }

// Add stores an object. If it is a pod or a claim, an index gets it too.
func (a *API) Add(x *index.Index, object runtime.Object) {
	a.T.Helper()
	if err := a.Typed.Tracker().Add(object); err != nil {
		a.T.Fatal(err)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		x.Load(index.Objects{Pods: []corev1.Pod{*object}})
	case *corev1.PersistentVolumeClaim:
		x.Load(index.Objects{Claims: []corev1.PersistentVolumeClaim{*object}})
	}
}

// WantWrites checks the writes that were tried since its last call.
func (a *API) WantWrites(want ...string) {
	a.T.Helper()
	if diff := cmp.Diff(want, a.writes, cmpopts.EquateEmpty()); diff != "" {
		a.T.Fatalf("writes (-want +got):\n%s", diff)
	}
	a.writes = nil
}

func (a *API) note(write string) error {
	a.writes = append(a.writes, write)
	if a.Refused[write] {
		return errors.New("refused: " + write)
	}
	return nil
}

func (a *API) updateStatus(action clienttesting.Action) (bool, runtime.Object, error) {
	if err := a.note(WriteStatus); err != nil {
		return true, nil, err
	}
	sent := action.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured)
	if sent.GetResourceVersion() != a.policy.GetResourceVersion() {
		return true, nil, apierrors.NewConflict(v1alpha1.Resource().GroupResource(), sent.GetName(), errors.New("it has changed"))
	}
	a.policy.Object["status"] = sent.Object["status"]
	a.policy.SetResourceVersion(a.NextVersion())
	return true, a.policy.DeepCopy(), nil
}

// patchOrUpdate also gives each written object a new version, as a server would.
func (a *API) patchOrUpdate(action clienttesting.Action) (bool, runtime.Object, error) {
	var write string
	switch action := action.(type) {
	case clienttesting.PatchActionImpl:
		write = "patch " + action.Name
	case clienttesting.UpdateActionImpl:
		write = "explain " + action.Object.(metav1.Object).GetName()
	default:
		return false, nil, nil
	}
	if err := a.note(write); err != nil {
		return true, nil, err
	}
	_, written, err := clienttesting.ObjectReaction(a.Typed.Tracker())(action)
	if err == nil {
		written.(metav1.Object).SetResourceVersion(a.NextVersion())
	}
	return true, written, err
}

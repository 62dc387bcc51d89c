package controller

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// withUnsafePass has a member x that holds a pass, though its node is not draining.
func withUnsafePass(t *testing.T) (*fixture, *policyv1.PodDisruptionBudget) {
	f := newFixture(t, guarded)
	f.addReadyMember("x")

	const released = `{"x":0}`
	pdb := &policyv1.PodDisruptionBudget{ObjectMeta: f.Meta(disruption.Name(f.key.Name))}
	pdb.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(f.StoredPolicy(), v1alpha1.GroupVersion().WithKind(v1alpha1.Kind))}
	pdb.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: appsv1.StatefulSetPodNameLabel, Operator: metav1.LabelSelectorOpIn}}}
	pdb.Annotations = map[string]string{
		v1alpha1.AnnotationReleased: released, v1alpha1.AnnotationChecksum: fmt.Sprintf("%.8x", sha256.Sum256([]byte("0 "+released))),
	}
	f.Index.Load(index.Objects{Budgets: []policyv1.PodDisruptionBudget{*pdb}})
	return f, pdb
}

func TestAPassEndsInOneRequestThatSharesNoRateLimit(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"when it is unsafe": func(f *fixture) {
			if _, err := f.syncPasses(t.Context(), f.key); err != nil {
				t.Error(err)
			}
		},
		"when the leader stops": func(f *fixture) { f.withdrawAllPasses(t.Context()) },
	} {
		f, pdb := withUnsafePass(t)
		own := fake.NewSimpleClientset(pdb)
		f.PassClient = own
		if end(f); len(own.Actions()) != 1 || len(f.Typed.Actions()) > 0 {
			t.Fatalf("%s: its own client sent %v, and the other %v", name, own.Actions(), f.Typed.Actions())
		}
		written := own.Actions()[0].(clienttesting.UpdateAction).GetObject().(*policyv1.PodDisruptionBudget)
		if listed := written.Spec.Selector.MatchExpressions[0].Values; !slices.Equal(listed, []string{"x"}) {
			t.Errorf("%s: the budget lists %v, want x", name, listed)
		}
	}
}

// silence is an API server that never answers.
type silence struct{}

func (silence) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestALeaderThatCannotEndAPassStopsAllTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _ := withUnsafePass(t)
		f.PassClient = kubernetes.NewForConfigOrDie(&rest.Config{Transport: silence{}})
		began := time.Now()
		if f.withdrawAllPasses(t.Context()); time.Since(began) != stepDownTimeout {
			t.Errorf("it gave up after %v, want %v", time.Since(began), stepDownTimeout)
		}
	})
}

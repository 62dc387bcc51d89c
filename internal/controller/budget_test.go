package controller

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clienttesting "k8s.io/client-go/testing"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const guarded = `{"disruption": {}}`

func (f *fixture) wantGuarded(reason, phrase string) {
	f.T.Helper()
	g, _ := f.guards.Get(f.key)
	if got := g.report.Guarded; got.Reason != reason || !strings.Contains(got.Message, phrase) {
		f.T.Errorf("got %+v, want %s with %q", got, reason, phrase)
	}
}

func TestABudgetThatAdmissionChangesIsNotWritten(t *testing.T) {
	f := newFixture(t, guarded)
	f.Typed.PrependReactor("create", "poddisruptionbudgets", func(action clienttesting.Action) (bool, runtime.Object, error) {
		pdb := action.(clienttesting.CreateAction).GetObject().(*policyv1.PodDisruptionBudget).DeepCopy()
		pdb.Spec.MinAvailable = new(intstr.FromString("50%"))
		return true, pdb, nil
	})
	if _, err := f.syncDisruption(t.Context(), f.key); err == nil {
		t.Error("the sync did not fail")
	}
	f.wantGuarded(v1alpha1.ReasonBudgetNotWritten, "admission")
}

// Not every supported API server stores rollingUpdate.maxUnavailable.
func TestAStatefulSetThatDeletesSeveralPodsAtOnceIsNamed(t *testing.T) {
	for atOnce, reason := range map[string]string{
		"1": v1alpha1.ReasonBudgetInForce, "30%": v1alpha1.ReasonBudgetInForce,
		"2": v1alpha1.ReasonNotOnDelete, "50%": v1alpha1.ReasonNotOnDelete,
	} {
		f := newFixture(t, guarded)
		set := appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, Name: "db"}}
		set.Spec.Replicas, set.Spec.Template.Labels = new(int32(6)), map[string]string{v1alpha1.LabelPolicy: f.key.Name}
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.Parse(atOnce))}
		f.Index.Load(index.Objects{StatefulSets: []appsv1.StatefulSet{set}})
		f.add(&set)
		f.wantWrites(f.syncDisruption)
		f.wantGuarded(reason, "")
	}
}

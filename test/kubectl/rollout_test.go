package kubectl

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestPauseAndResumeEditOnlyAPolicyThatRolls(t *testing.T) {
	env, p := newEnv(t)
	env.CreatePolicy("plain", v1alpha1.IsolationPolicySpec{Disruption: &v1alpha1.Disruption{}})
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Disruption: &v1alpha1.Disruption{}, Rollout: &v1alpha1.Rollout{}})
	for _, verb := range []string{"status", "pause", "resume"} {
		p.want("rollout "+verb+" plain", 1, "has no spec.rollout")
		p.want("rollout "+verb+" other", 1, `there is no policy "other"`)
	}
	if rollout := env.Policy("plain").Spec.Rollout; rollout != nil {
		t.Errorf("the plain policy got the rollout %+v", rollout)
	}
	for _, verb := range []string{"pause", "pause", "resume"} {
		p.want("rollout "+verb+" db", 0, "ns/db: rollout "+verb+"d")
		if rollout := env.Policy("db").Spec.Rollout; rollout == nil || rollout.Paused != (verb == "pause") {
			t.Errorf("after %s the rollout is %+v", verb, rollout)
		}
	}
}

func TestDeployToolsWaitForARelease(t *testing.T) {
	env, _ := newEnv(t)
	env.AddZones(1, "a")
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Disruption: &v1alpha1.Disruption{}, Rollout: &v1alpha1.Rollout{Release: "2"}})
	env.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 1, OnDelete: true})
	waitNotReady(env, v1alpha1.ReasonNotReleased)
	wantTools(t, env, kstatus.InProgressStatus, "Progressing")

	env.EditStatefulSet("db", func(set *appsv1.StatefulSet) {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.AnnotationRelease, "2")
	})
	env.WaitCondition("db", v1alpha1.ConditionReady, metav1.ConditionTrue)
	wantTools(t, env, kstatus.CurrentStatus, "Healthy")
}

func TestApproveSaysWhenItsApprovalIsNotTakenUp(t *testing.T) {
	env, p := newEnv(t)
	// The test writes the status in the scheduler's place.
	t.Cleanup(proxy.Inject(cluster.Rule{Resource: "isolationpolicies/status", Namespace: env.Namespace, Action: cluster.Fail}).Release)
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Disruption: &v1alpha1.Disruption{}, Rollout: &v1alpha1.Rollout{}})
	ask := func(revision, id string) {
		env.Must(cluster.EditStatus(t.Context(), shared.Policies(env.Namespace), "db", func(policy *v1alpha1.IsolationPolicy) {
			policy.Status.Conditions = []metav1.Condition{{
				Type: v1alpha1.ConditionRolledOut, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonAwaitingApproval, LastTransitionTime: metav1.Now(),
			}}
			policy.Status.Rollouts = []v1alpha1.RolloutStatus{
				{StatefulSet: "db", UpdateRevision: revision, Approval: &v1alpha1.Approval{ID: id, After: v1alpha1.StopCanary}},
			}
		}))
	}
	ask("v2", "first")
	p.want("rollout approve db", 0, "for revision v2", "the scheduler has yet to act on it")

	ask("v2", "second")
	var out strings.Builder
	approve := p.command("rollout", "approve", "db")
	approve.Stderr = &out
	env.Must(approve.Start())
	env.Eventually(func() error {
		if env.Policy("db").Annotations[v1alpha1.AnnotationApprove] != "second" {
			return errors.New("the second request is not approved")
		}
		return nil
	})
	ask("v3", "third")
	if err := approve.Wait(); err == nil || !strings.Contains(out.String(), "revision v3, which is not approved") {
		t.Errorf("a change of revision gave %v: %s", err, &out)
	}
}

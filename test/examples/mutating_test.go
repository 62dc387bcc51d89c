package examples

import (
	"errors"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

// admit returns a pod as admission would leave it.
func (s *scene) admit(w cluster.Workload) *corev1.Pod {
	s.t.Helper()
	pod, err := shared.Client.CoreV1().Pods(s.Namespace).Create(s.t.Context(), w.Pod(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	s.Must(err)
	return pod
}

// mutate installs the chart's MutatingAdmissionPolicy, for this test's namespace alone.
func (s *scene) mutate(flags ...string) {
	objects := chart.Render(s.t, append(flags, "--set=mutatingPolicy.enabled=true")...)
	binding := helm.Get[admissionv1.MutatingAdmissionPolicyBinding](s.t, objects, "MutatingAdmissionPolicyBinding/"+v1alpha1.MutatingPolicy)
	binding.Spec.MatchResources = &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
	}
	policy, policyErr := yaml.Marshal(objects["MutatingAdmissionPolicy/"+v1alpha1.MutatingPolicy])
	bound, bindingErr := yaml.Marshal(binding)
	s.Must(errors.Join(policyErr, bindingErr, shared.Apply(s.t.Context(), "", policy), shared.Apply(s.t.Context(), "", bound)))
	s.Eventually(func() error {
		if len(s.admit(cluster.Workload{Name: "probe", Policy: "db"}).Spec.SchedulingGates) == 0 {
			return errors.New("the admission policy is not in force yet")
		}
		return nil
	})
}

func TestALabelIsEnoughUnderTheMutatingPolicy(t *testing.T) {
	s := newScene(t)
	nodes := s.AddZones(1, "a", "b", "c")
	s.mutate(`--set-json=extraProfiles=[{"schedulerName": "second", "plugins": {"multiPoint": {"enabled": [{"name": "IsolationGroups"}]}}}]`)
	gates := func(names ...string) (all []corev1.PodSchedulingGate) {
		for _, name := range names {
			all = append(all, corev1.PodSchedulingGate{Name: name})
		}
		return all
	}
	for name, tc := range map[string]struct {
		policy, scheduler, node, want string
		has, gets                     []corev1.PodSchedulingGate
	}{
		"no label":          {scheduler: corev1.DefaultSchedulerName, want: corev1.DefaultSchedulerName},
		"another scheduler": {policy: "db", scheduler: "other", want: "bulkhead", gets: gates(v1alpha1.GateAssign)},
		"a second profile":  {policy: "db", scheduler: "second", want: "second", gets: gates(v1alpha1.GateAssign)},
		"the gate already":  {policy: "db", want: "bulkhead", has: gates(v1alpha1.GateAssign), gets: gates(v1alpha1.GateAssign)},
		"another gate":      {policy: "db", want: "bulkhead", has: gates("example.com/quota"), gets: gates("example.com/quota", v1alpha1.GateAssign)},
		"a node of its own": {policy: "db", scheduler: "other", node: nodes["a"][0], want: "other"},
	} {
		pod := s.admit(cluster.Workload{Name: "p", Policy: tc.policy, Scheduler: tc.scheduler, Customize: func(pod *corev1.PodSpec) {
			pod.NodeName, pod.SchedulingGates = tc.node, tc.has
		}})
		wantEqual(t, name+": the scheduler", tc.want, pod.Spec.SchedulerName)
		wantEqual(t, name+": the gates", tc.gets, pod.Spec.SchedulingGates)
	}

	unset := s.admit(cluster.Workload{Name: "p", Labels: map[string]string{v1alpha1.LabelPolicy: ""}})
	wantEqual(t, "the gates of a pod whose label is empty", nil, unset.Spec.SchedulingGates)

	s.CreatePolicy("db", v1alpha1.IsolationPolicySpec{})
	s.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 3, Scheduler: corev1.DefaultSchedulerName, OnDelete: true})
	s.wantRacks(1, 0, "a", "b", "c")
	s.WaitCondition("db", v1alpha1.ConditionReady, metav1.ConditionTrue)

	// A new template that no pod has been made from is no fault.
	s.EditStatefulSet("db", func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image += "1" })
	s.Eventually(func() error {
		set, err := shared.Client.AppsV1().StatefulSets(s.Namespace).Get(t.Context(), "db", metav1.GetOptions{})
		if err == nil && set.Status.UpdateRevision == set.Status.CurrentRevision {
			err = errors.New("the StatefulSet has no new revision yet")
		}
		return err
	})
	s.SetReady(false, "db-0")
	s.WaitCondition("db", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonMembersNotReady)
}

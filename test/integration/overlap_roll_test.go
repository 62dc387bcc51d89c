package integration

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestOverlapASmallerRequestReachesMembersThatNeverFitted(t *testing.T) {
	e := parallel(t)
	for _, zone := range []string{"a", "b", "c"} {
		e.AddNodes(1, cluster.Node{Zone: zone, CPU: "4"})
	}
	w := onDelete(members(3))
	w.CPU = "3"
	e.deploy(rolling(nil), w)
	e.WaitReady(3)
	e.Scale(db, 6)
	e.WaitPending("db-5", "cpu")
	e.editTemplate(func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers[0].Image = nextImage
		template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("1")
	})
	e.waitRolledOut(6, nextImage)
	e.wantOneGroupAtATime(3, 1)
}

func TestOverlapAMendedTemplateReachesAJoinerThatFailed(t *testing.T) {
	e := parallel(t)
	e.guard(oneAtATime(rolling(nil)), withLocalDisks(3))
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.Scale(db, 6)
	e.SetReady(false, e.waitJoiner(6))
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	e.setImage(nextImage)
	e.waitRolledOut(6, nextImage)
	e.wantOneGroupAtATime(3, 1)
}

func TestOverlapARolloutSparesWhatCouldNotComeBack(t *testing.T) {
	t.Run("a local disk on a cordoned node", func(t *testing.T) {
		e := parallel(t)
		zones := e.guard(rolling(nil), withLocalDisks(3))
		spared := e.Pods().Where(func(pod *corev1.Pod) bool { return pod.Name == "db-0" })
		e.cordon(true, zones["a"]...)
		e.setImage(nextImage)
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonCannotReturn, "1 of 3", "db-0", zones["a"][0])
		e.wantUntouched(spared)
		e.cordon(false, zones["a"]...)
		e.waitRolledOut(3, nextImage)
	})
	t.Run("a template that selects no node", func(t *testing.T) {
		e := parallel(t)
		e.guard(rolling(nil), onDelete(members(3)))
		all := e.Pods()
		e.editTemplate(func(template *corev1.PodTemplateSpec) { template.Spec.NodeSelector["disk"] = "nvme" })
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonCannotReturn, "3 of 3", "selectors")
		e.WaitCondition(db, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonSpecStrandsMember)
		e.wantUntouched(all)
	})
}

func TestOverlapANewMemberIsNoCanary(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(nil), onDelete(members(12)))
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.EditStatefulSet(db, func(set *appsv1.StatefulSet) {
		set.Spec.Replicas, set.Spec.Template.Spec.Containers[0].Image = new(int32(13)), nextImage
	})
	// The image works only where there is no old data.
	e.WaitPod("db-12", func(pod *corev1.Pod) error { return same("bound", cluster.IsBound(pod), true) })
	e.SetReady(true, "db-12")
	e.waitRollout("11 of 13", "db-11 has been starting")
	e.wantReplaced("db-11")
	e.wantOneGroupAtATime(12, 1)
}

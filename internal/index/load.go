package index

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/policies"
)

// Objects is what a list of each kind returned.
type Objects struct {
	Policies     []*policies.Stored
	Nodes        []corev1.Node
	Volumes      []corev1.PersistentVolume
	StatefulSets []appsv1.StatefulSet
	Pods         []corev1.Pod
	Claims       []corev1.PersistentVolumeClaim
	Budgets      []policyv1.PodDisruptionBudget
	// Without Classes, every node is taken to have disks to give. Leave Drivers
	// out if Capacities could not be listed, or their classes will seem full.
	Classes    []storagev1.StorageClass
	Drivers    []storagev1.CSIDriver
	Capacities []storagev1.CSIStorageCapacity
}

// Load fills the index without informers. The objects must not change afterwards.
func (x *Index) Load(objects Objects) {
	x.lock()
	defer x.unlock()
	for _, policy := range objects.Policies {
		x.putPolicy(policy, overriding)
	}
	for i := range objects.Nodes {
		x.putNode(&objects.Nodes[i])
	}
	for i := range objects.Volumes {
		x.putVolume(&objects.Volumes[i])
	}
	for i := range objects.Classes {
		x.putClass(&objects.Classes[i])
	}
	for i := range objects.Drivers {
		x.putDriver(&objects.Drivers[i])
	}
	for i := range objects.Capacities {
		x.putCapacity(&objects.Capacities[i])
	}
	for i := range objects.StatefulSets {
		set := &objects.StatefulSets[i]
		x.replaceSet(set, facts.StatefulSetAfter(x.ensureNamespace(set.Namespace).sets[set.Name], set))
	}
	for i := range objects.Budgets {
		x.putBudget(&objects.Budgets[i], overriding)
	}
	for i := range objects.Claims {
		x.putClaim(&objects.Claims[i], overriding)
	}
	for i := range objects.Pods {
		if pod := &objects.Pods[i]; !Finished(pod) {
			x.putPod(pod, overriding)
		}
	}
}

// Unload takes policies, StatefulSets and pods out again, as their deletion would.
func (x *Index) Unload(objects Objects) {
	x.lock()
	defer x.unlock()
	for _, policy := range objects.Policies {
		x.dropPolicy(policy)
	}
	for i := range objects.StatefulSets {
		x.dropSet(&objects.StatefulSets[i])
	}
	for i := range objects.Pods {
		x.dropPod(&objects.Pods[i])
	}
}

// Unfinished is the field selector of the pods that are not Finished.
const Unfinished = "status.phase!=Succeeded,status.phase!=Failed"

// Finished is true for the pods that the scheduler's informer shows as deleted.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

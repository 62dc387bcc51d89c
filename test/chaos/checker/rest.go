package checker

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// Snapshot is a policy that has one workload, on a cluster where every node is
// healthy and every group has one that it may use.
type Snapshot struct {
	Spec     v1alpha1.IsolationPolicySpec
	Replicas int
	// Pods leaves out the failed ones.
	Pods   cluster.Pods
	Claims map[string]*corev1.PersistentVolumeClaim
	// UpdateRevision is the StatefulSet's, and matters under spec.rollout.
	UpdateRevision string
	// Budget is the policy's, if it has one.
	Budget *policyv1.PodDisruptionBudget
	// Follows is true if an earlier policy has local disks on one of its hosts. The budget must then be held.
	Follows bool
}

// AtRest says what is still amiss after the faults have stopped. Every pod that
// can be placed must be Ready and up to date, every group must have exactly its
// seeds, and the budget must allow exactly one eviction, unless it follows another.
func (s Snapshot) AtRest() error {
	if len(s.Pods) != s.Replicas {
		return fmt.Errorf("there are %d pods, want %d", len(s.Pods), s.Replicas)
	}
	for _, name := range s.Pods.Names() {
		if err := s.podAtRest(s.Pods[name]); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	return errors.Join(s.seedsAtRest(), s.budgetAtRest())
}

func (s Snapshot) budgetAtRest() error {
	if s.Spec.Disruption == nil {
		return nil
	}
	if s.Budget == nil {
		return errors.New("there is no PodDisruptionBudget")
	}
	status, want := s.Budget.Status, int32(1)
	if s.Follows {
		want = 0
	}
	if status.ObservedGeneration != s.Budget.Generation || int(status.CurrentHealthy) != len(s.Pods) || status.DisruptionsAllowed != want {
		return fmt.Errorf("the budget covers %d of %d pods and allows %d evictions, want all and %d",
			status.CurrentHealthy, len(s.Pods), status.DisruptionsAllowed, want)
	}
	return nil
}

func (s Snapshot) seedsAtRest() error {
	if s.Spec.Seeds == nil {
		return nil
	}
	for _, group := range s.Spec.Groups {
		eligible := s.Pods.Where(func(pod *corev1.Pod) bool {
			return cluster.IsBound(pod) && groupOf(pod) == string(group.Name) && !s.overridden(pod)
		})
		if seeds, want := eligible.Where(cluster.IsSeed).Names(), min(int(s.Spec.Seeds.PerGroup), len(eligible)); len(seeds) != want {
			return fmt.Errorf("the seeds of %s are %v, want %d", group.Name, seeds, want)
		}
	}
	return nil
}

func (s Snapshot) podAtRest(pod *corev1.Pod) error {
	claim := s.Claims[claimOf(pod)]
	switch {
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("is terminating on %q", pod.Spec.NodeName)
	case !cluster.IsBound(pod):
		if s.full() && cluster.WhyWaiting(pod) != "" && (claim == nil || claim.Spec.VolumeName == "") {
			return nil
		}
		return fmt.Errorf("is not bound, and says %q", cluster.WhyWaiting(pod))
	case !cluster.IsReady(pod):
		return fmt.Errorf("is not Ready on %s", pod.Spec.NodeName)
	case s.Spec.Rollout != nil && revisionOf(pod) != s.UpdateRevision:
		return fmt.Errorf("runs revision %s, want %s", revisionOf(pod), s.UpdateRevision)
	case s.overridden(pod) && !cluster.IsSeed(pod):
		return fmt.Errorf("is in seeds.always, and has no %s label", v1alpha1.LabelSeed)
	case pod.Labels[v1alpha1.LabelFounder] != "":
		return fmt.Errorf("is Ready, and still has the %s label", v1alpha1.LabelFounder)
	case claim == nil:
		return nil
	case claim.Annotations[v1alpha1.AnnotationGroup] != groupOf(pod):
		return fmt.Errorf("is in %s, and its claim says %q", groupOf(pod), claim.Annotations[v1alpha1.AnnotationGroup])
	case s.Spec.Seeds != nil && s.Spec.Seeds.Mode == v1alpha1.SeedAfterReady && !saysWasReady(claim):
		return fmt.Errorf("is Ready, and claim %s does not say so", claim.Name)
	}
	return nil
}

func (s Snapshot) overridden(pod *corev1.Pod) bool {
	return s.Spec.Seeds != nil && slices.Contains(s.Spec.Seeds.Always, v1alpha1.PodName(pod.Name))
}

func (s Snapshot) full() bool {
	counts := s.Pods.CountBy(v1alpha1.LabelGroup)
	return !slices.ContainsFunc(s.Spec.Groups, func(group v1alpha1.Group) bool {
		return group.NumInstances == 0 || counts[string(group.Name)] < int(group.NumInstances)
	})
}

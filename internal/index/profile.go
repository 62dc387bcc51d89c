package index

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// AnyTolerationKey is the allowed key that allows every toleration.
const AnyTolerationKey = "*"

// Profile is what one scheduler profile grants to its pods.
type Profile struct {
	AllowedTolerationKeys []string
	// DefaultPolicy is the spec for workloads that name no policy, or nil.
	DefaultPolicy *v1alpha1.IsolationPolicySpec
	// RequirePolicy makes a pod that is no member wait.
	RequirePolicy bool
}

// Refusal says why the profile will not add the tolerations, or returns "".
func (p Profile) Refusal(tolerations []corev1.Toleration) string {
	if slices.Contains(p.AllowedTolerationKeys, AnyTolerationKey) {
		return ""
	}
	for _, t := range tolerations {
		switch {
		case t.Key == "":
			return `nodePlacement tolerates every taint, which needs "*" in the scheduler's allowedTolerationKeys`
		case !slices.Contains(p.AllowedTolerationKeys, t.Key):
			return fmt.Sprintf("nodePlacement tolerates key %q, which is not in the scheduler's allowedTolerationKeys", t.Key)
		}
	}
	return ""
}

// AddProfile must be called for each profile before the informers start.
func (x *Index) AddProfile(schedulerName string, profile Profile) {
	x.lock()
	defer x.unlock()
	x.profiles[schedulerName] = profile
}

// SchedulerNames lists the profiles that run Bulkhead.
func (x *Index) SchedulerNames() []string {
	x.lock()
	defer x.unlock()
	return slices.Sorted(maps.Keys(x.profiles))
}

// Profile returns the pod's profile. Another scheduler's pod is granted nothing.
func (x *Index) Profile(pod *corev1.Pod) Profile {
	x.lock()
	defer x.unlock()
	return x.profiles[pod.Spec.SchedulerName]
}

// IsMember reports whether the pod has a policy, existing or not.
func (x *Index) IsMember(pod *corev1.Pod) bool {
	if _, named := pod.Labels[v1alpha1.LabelPolicy]; named {
		return true
	}
	_, family := facts.WorkloadOf(pod)
	x.lock()
	defer x.unlock()
	return x.impliedPolicy(pod, family) != ""
}

// impliedPolicy returns the policy of an unbound pod that names none. A
// default policy keeps its workload after the profile has stopped making them.
func (x *Index) impliedPolicy(pod *corev1.Pod, family facts.Workload) string {
	profile, ours := x.profiles[pod.Spec.SchedulerName]
	if !ours {
		return ""
	}
	name := policies.DefaultName(family)
	p := x.lookup(Key{Namespace: pod.Namespace, Name: name})
	if profile.DefaultPolicy != nil || p != nil && defaultFor(p.stored) == family {
		return name
	}
	return ""
}

// defaultFor is policies.DefaultFor for a policy that may not exist.
func defaultFor(policy *policies.Stored) facts.Workload {
	if policy == nil {
		return ""
	}
	return policies.DefaultFor(policy.IsolationPolicy)
}

// relinkFamily finds again the policy of each pod of a family, whose default
// policy has come or gone.
func (x *Index) relinkFamily(ns *namespace, family facts.Workload) {
	var moved []*podEntry
	for _, e := range ns.families[family] {
		if x.policyOf(e, e.family) != e.policy {
			moved = append(moved, e)
		}
	}
	for _, e := range moved {
		x.relink(ns, e)
	}
}

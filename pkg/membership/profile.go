package membership

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// AnyTolerationKey is the allowed key that allows every toleration.
const AnyTolerationKey = "*"

// Profile is what one scheduler profile grants to its pods.
type Profile struct {
	AllowedTolerationKeys []string
	// DefaultPolicy is the spec for workloads that name no policy, or nil.
	DefaultPolicy *v1alpha1.IsolationPolicySpec
}

// AddProfile must be called for each profile before the informers start.
func (x *Index) AddProfile(schedulerName string, profile Profile) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.profiles[schedulerName] = profile
}

// Profile returns the pod's profile. Another scheduler's pod is granted nothing.
func (x *Index) Profile(pod *corev1.Pod) Profile {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.profiles[pod.Spec.SchedulerName]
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

// DefaultName returns the name of a family's default policy, or "" if it is
// neither a StatefulSet nor a Deployment.
func DefaultName(family placement.Workload) string {
	prefix := "statefulset-"
	name, ok := family.StatefulSet()
	if !ok {
		prefix = "deployment-"
		if name, ok = family.Deployment(); !ok {
			return ""
		}
	}
	if len(prefix+name) <= validation.DNS1123LabelMaxLength && !strings.Contains(name, ".") {
		return prefix + name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:5])
	stem := prefix + strings.ReplaceAll(name, ".", "-")
	return stem[:min(len(stem), validation.DNS1123LabelMaxLength-len(suffix))] + suffix
}

// impliedPolicy returns the policy of an unbound pod that names none. A
// default policy keeps its workload after the profile has stopped making them.
func (x *Index) impliedPolicy(pod *corev1.Pod, family placement.Workload) string {
	profile, ours := x.profiles[pod.Spec.SchedulerName]
	name := DefaultName(family)
	if !ours || name == "" {
		return ""
	}
	if p := x.lookup(Key{Namespace: pod.Namespace, Name: name}); profile.DefaultPolicy != nil || p != nil && ownerOf(p.stored) == family {
		return name
	}
	return ""
}

// ownerOf returns the workload that a default policy was made for, or "".
func ownerOf(policy *storedPolicy) placement.Workload {
	if policy == nil {
		return ""
	}
	if owner := metav1.GetControllerOfNoCopy(policy); owner != nil {
		if family := placement.Workload(owner.Kind + "/" + owner.Name); DefaultName(family) == policy.Name {
			return family
		}
	}
	return ""
}

// reindexOwned finds again the policy of each pod that a default policy,
// by coming or going, may have claimed or let go.
func (x *Index) reindexOwned(ns *namespace, versions ...*storedPolicy) {
	for _, version := range versions {
		var moved []*podEntry
		for _, e := range ns.families[ownerOf(version)] {
			if x.policyOf(e, e.family) != e.policy {
				moved = append(moved, e)
			}
		}
		for _, e := range moved {
			x.relink(ns, e)
		}
	}
}

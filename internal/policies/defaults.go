package policies

import (
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// DefaultName returns the name of a family's default policy, or "" if it is
// neither a StatefulSet nor a Deployment.
func DefaultName(family facts.Workload) string {
	prefix := "statefulset-"
	name, ok := family.StatefulSet()
	if !ok {
		prefix = "deployment-"
		name, ok = family.Deployment()
	}
	if !ok {
		return ""
	}
	if len(validation.IsDNS1123Label(prefix+name)) == 0 {
		return prefix + name
	}
	// The name comes from an owner reference, which may hold any text.
	stem := prefix + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, name)
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:5])
	return stem[:min(len(stem), validation.DNS1123LabelMaxLength-len(suffix))] + suffix
}

// DefaultFor returns the family whose default policy this is, or "". A policy
// that a workload merely owns is nobody's default.
func DefaultFor(policy *v1alpha1.IsolationPolicy) facts.Workload {
	family := facts.Workload(policy.Annotations[v1alpha1.AnnotationDefaultFor])
	if DefaultName(family) == policy.Name {
		return family
	}
	return DefaultOwner(policy)
}

// DefaultOwner is DefaultFor, for a policy that would be deleted with its workload.
func DefaultOwner(policy *v1alpha1.IsolationPolicy) facts.Workload {
	owner := metav1.GetControllerOfNoCopy(policy)
	if owner == nil {
		return ""
	}
	if family := facts.Workload(owner.Kind + "/" + owner.Name); DefaultName(family) == policy.Name {
		return family
	}
	return ""
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The coordinates of the API.
const (
	GroupName = "bulkhead.dev"
	Version   = "v1alpha1"
	Kind      = "IsolationPolicy"
	Plural    = "isolationpolicies"
)

// GroupVersion returns the group and version of this package's types.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: GroupName, Version: Version}
}

// Resource returns the resource that serves IsolationPolicy objects.
func Resource() schema.GroupVersionResource {
	return GroupVersion().WithResource(Plural)
}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion(), &IsolationPolicy{}, &IsolationPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion())
	return nil
}

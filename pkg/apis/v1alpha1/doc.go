// Package v1alpha1 holds the IsolationPolicy API and the labels, annotations
// and scheduling gate that go with it.
//
// +kubebuilder:object:generate=true
// +groupName=bulkhead.dev
package v1alpha1

package facts

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// SelectedBy returns a test for the pods of a budget's namespace that it covers.
// As in the Eviction API, an invalid selector matches nothing.
func SelectedBy(pdb *policyv1.PodDisruptionBudget) func(*corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	return func(pod *corev1.Pod) bool { return err == nil && selector.Matches(labels.Set(pod.Labels)) }
}

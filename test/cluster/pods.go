package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Pods are the pods of a namespace, by name.
type Pods map[string]*corev1.Pod

// Pods lists the pods of a namespace.
func (c *Cluster) Pods(ctx context.Context, namespace string) (Pods, error) {
	list, err := c.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	pods := Pods{}
	for i := range list.Items {
		pods[list.Items[i].Name] = &list.Items[i]
	}
	return pods, nil
}

// Where returns the pods that pass a test, such as [IsSeed].
func (p Pods) Where(keep func(*corev1.Pod) bool) Pods {
	kept := maps.Clone(p)
	maps.DeleteFunc(kept, func(_ string, pod *corev1.Pod) bool { return !keep(pod) })
	return kept
}

// Names returns the pods' names, sorted.
func (p Pods) Names() []string { return slices.Sorted(maps.Keys(p)) }

// Groups maps each bound pod's name to its group.
func (p Pods) Groups() map[string]string {
	groups := map[string]string{}
	for name, pod := range p.Where(IsBound) {
		groups[name] = pod.Labels[v1alpha1.LabelGroup]
	}
	return groups
}

// CountBy counts the bound pods by their value of a label.
func (p Pods) CountBy(label string) map[string]int {
	counts := map[string]int{}
	for _, pod := range p.Where(IsBound) {
		counts[pod.Labels[label]]++
	}
	return counts
}

// String describes the pods, one on each line, for a failure's message.
func (p Pods) String() string {
	var text strings.Builder
	for _, name := range p.Names() {
		pod := p[name]
		fmt.Fprintf(&text, "\n  %s node=%q group=%q seed=%t ready=%t terminating=%t %s", name, pod.Spec.NodeName,
			pod.Labels[v1alpha1.LabelGroup], IsSeed(pod), IsReady(pod), pod.DeletionTimestamp != nil, WhyWaiting(pod))
	}
	return text.String()
}

// IsBound reports whether a pod has a node.
func IsBound(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

// IsSeed reports whether a pod has the seed label.
func IsSeed(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelSeed] == "true" }

// IsReady reports whether a pod's Ready condition is True.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// WhyWaiting returns the message of a False PodScheduled condition, if any.
func WhyWaiting(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Message
		}
	}
	return ""
}

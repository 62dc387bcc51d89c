package facts

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// Shape is what a pod, or a template, asks of a node.
type Shape struct {
	Requests corev1.ResourceList
	Priority int32
	// Preempts is the priority below which it can take other pods' room.
	Preempts int32

	// Exclusive is true if a node seats at most one pod of the workload.
	Exclusive   bool
	affinity    nodeaffinity.RequiredNodeAffinity
	Tolerations []corev1.Toleration
	// Key is equal for shapes that select and tolerate alike.
	Key ShapeKey
	// Size is equal for shapes that have the same Requests and Preempts.
	Size ShapeKey
}

// ShapeKey is interned, so that comparing and hashing it is cheap.
type ShapeKey = unique.Handle[string]

// ShapeOf returns the shape of a pod.
func ShapeOf(pod *corev1.Pod) *Shape {
	var key strings.Builder
	for _, label := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		key.WriteString(label + "=" + pod.Spec.NodeSelector[label] + ",")
	}
	if required := RequiredAffinity(&pod.Spec); required != nil {
		fmt.Fprintf(&key, "%q", required.NodeSelectorTerms)
	}
	key.WriteString(TolerationsKey(pod.Spec.Tolerations))
	s := &Shape{
		Requests:    resource.PodRequests(pod, resource.PodResourcesOptions{}),
		Priority:    schedulinghelpers.PodPriority(pod),
		Exclusive:   usesHostPort(pod) || repelsItself(pod),
		affinity:    nodeaffinity.GetRequiredNodeAffinity(pod),
		Tolerations: pod.Spec.Tolerations,
		Key:         unique.Make(key.String()),
	}
	if s.Preempts = s.Priority; ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever {
		s.Preempts = math.MinInt32
	}
	size := fmt.Sprint(s.Preempts)
	for _, name := range slices.Sorted(maps.Keys(s.Requests)) {
		quantity := s.Requests[name]
		size += " " + string(name) + "=" + quantity.String()
	}
	s.Size = unique.Make(size)
	return s
}

// RequiredAffinity returns a pod's required node affinity, or nil.
func RequiredAffinity(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// TolerationsKey is equal for lists that tolerate alike, in the same order. It ignores tolerationSeconds.
func TolerationsKey(tolerations []corev1.Toleration) string {
	var key strings.Builder
	for _, t := range tolerations {
		key.WriteString(";" + t.Key + " " + string(t.Operator) + " " + t.Value + " " + string(t.Effect))
	}
	return key.String()
}

func usesHostPort(pod *corev1.Pod) bool {
	for i := range pod.Spec.Containers {
		for _, port := range pod.Spec.Containers[i].Ports {
			if port.HostPort != 0 || pod.Spec.HostNetwork {
				return true
			}
		}
	}
	return false
}

func repelsItself(pod *corev1.Pod) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err == nil && len(term.MismatchLabelKeys) == 0 && selector.Matches(labels.Set(pod.Labels)) {
			return true
		}
	}
	return false
}

// Selects reports whether the node selector and required affinity match.
func (s *Shape) Selects(node *corev1.Node) bool {
	// A term that does not parse matches nothing, as in the stock filter.
	match, _ := s.affinity.Match(node)
	return match
}

// Tolerates reports whether a node's taints are tolerated, by the shape or by
// the policy's tolerations, or are to be ignored.
func (s *Shape) Tolerates(node *corev1.Node, extra []corev1.Toleration, ignore func(*corev1.Node, *corev1.Taint) bool) bool {
	for i := range node.Spec.Taints {
		taint := &node.Spec.Taints[i]
		if !repels(taint) || ignore(node, taint) {
			continue
		}
		if !schedulinghelpers.TolerationsTolerateTaint(klog.Logger{}, s.Tolerations, taint, true) &&
			!schedulinghelpers.TolerationsTolerateTaint(klog.Logger{}, extra, taint, true) {
			return false
		}
	}
	return true
}

// IgnoreNone makes Tolerates ignore no taint.
func IgnoreNone(*corev1.Node, *corev1.Taint) bool { return false }

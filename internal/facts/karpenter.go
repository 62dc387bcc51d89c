package facts

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	labelKarpenterPool = "karpenter.sh/nodepool"
	// labelKarpenterInitialized is set once all of a NodePool's startupTaints are gone from a node.
	labelKarpenterInitialized = "karpenter.sh/initialized"

	// AnnotationDoNotDisrupt keeps Karpenter from replacing the node of a pod that has it.
	AnnotationDoNotDisrupt = "karpenter.sh/do-not-disrupt"
)

// MadeByKarpenter reports whether a node is one of a NodePool's. Cluster Autoscaler leaves no such mark.
func MadeByKarpenter(node *corev1.Node) bool { return node.Labels[labelKarpenterPool] != "" }

// ReservedLabel reports whether a key is Kubernetes' or Karpenter's own. Karpenter ignores a
// pod that excludes a value of such a label, or else gives the label to the node that it makes.
func ReservedLabel(key string) bool {
	domain, _, prefixed := strings.Cut(key, "/")
	return prefixed && slices.ContainsFunc([]string{".kubernetes.io", ".k8s.io", ".karpenter.sh"}, func(reserved string) bool {
		return strings.HasSuffix("."+domain, reserved)
	})
}

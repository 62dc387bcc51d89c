package facts

import (
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Maintenance returns the labels, drain taints or cordon that put a node in maintenance, or "".
func Maintenance(node *corev1.Node, labels v1alpha1.Labels) string {
	var causes []string
	if node.Labels[v1alpha1.LabelMaintenance] == "true" {
		causes = append(causes, v1alpha1.LabelMaintenance+"=true")
	}
	for key, want := range labels {
		if value, ok := node.Labels[key]; ok && value == string(want) {
			causes = append(causes, key+"="+value)
		}
	}
	for i := range node.Spec.Taints {
		if taint := &node.Spec.Taints[i]; repels(taint) && announcesDrain(taint) {
			causes = append(causes, "taint "+taint.Key)
		}
	}
	slices.Sort(causes)
	causes = slices.Compact(causes)
	if node.Spec.Unschedulable {
		causes = append(causes, "cordoned")
	}
	return List(causes)
}

func repels(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// announcesDrain knows the taints with which other systems say that they are
// about to empty a node. Most of them do not cordon it.
func announcesDrain(taint *corev1.Taint) bool {
	switch taint.Key {
	case "karpenter.sh/disrupted",
		"karpenter.sh/disruption", // Before Karpenter 1.0.
		"ToBeDeletedByClusterAutoscaler",
		"cloud.google.com/impending-node-termination",
		"remediator.kubernetes.azure.com/unschedulable":
		return true
	case "eks.amazonaws.com/nodegroup":
		return taint.Value == "unschedulable"
	}
	name := nameOf(taint)
	return name == "drain" || name == "draining" || strings.HasPrefix(taint.Key, "aws-node-termination-handler/")
}

// nameOf returns a taint's key without its domain.
func nameOf(taint *corev1.Taint) string { return taint.Key[strings.IndexByte(taint.Key, '/')+1:] }

// saysStarting goes by the words in a taint's name, because each network and
// storage agent, and many a platform team, has a key of its own.
func saysStarting(taint *corev1.Taint) bool {
	name := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, nameOf(taint))
	words := []string{"notready", "unready", "startup", "initializing", "uninitialized", "notinitialized", "bootstrapping", "notbootstrapped"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// PrecedesLabels knows the taints that stay until a cloud provider, Cluster API
// or Karpenter has given a new node its labels.
func PrecedesLabels(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/uninitialized") || taint.Key == "karpenter.sh/unregistered"
}

// IsPassing reports whether a taint tells of a node's state, and not of whom
// the node is for. A zone whose nodes are starting, down or being drained is
// still a group.
func IsPassing(node *corev1.Node, taint *corev1.Taint) bool {
	switch prefix, _, _ := strings.Cut(taint.Key, "/"); prefix {
	case "node.kubernetes.io",
		"node.cloudprovider.kubernetes.io",
		"readiness.k8s.io",
		"nidhogg.uswitch.com",
		"startup-taint.cluster-autoscaler.kubernetes.io",
		"ignore-taint.cluster-autoscaler.kubernetes.io",
		"status-taint.cluster-autoscaler.kubernetes.io",
		"NodeWithImpairedVolumes":
		return true
	}
	if saysStarting(taint) || PrecedesLabels(*taint) || announcesDrain(taint) {
		return true
	}
	// Only the NodePool says which of a starting node's taints will stay.
	return MadeByKarpenter(node) && node.Labels[labelKarpenterInitialized] != "true"
}

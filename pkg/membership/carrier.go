package membership

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// carrier learns whether the API server copies a Binding's labels to the pod.
// A server without PodTopologyLabelsAdmission drops them in silence.
type carrier struct {
	copied bool
	// dropped is final: replicas of the API server may differ from each other.
	dropped bool
	// probe is the one pod whose Binding is testing the server.
	probe types.UID
}

func (c *carrier) trusted() bool { return c.copied && !c.dropped }

// startProbe reports whether the pod's Binding should carry the probe label.
func (c *carrier) startProbe(pod types.UID) bool {
	if c.copied || c.dropped || c.probe != "" {
		return false
	}
	c.probe = pod
	return true
}

func (c *carrier) forget(pod types.UID) {
	if c.probe == pod {
		c.probe = ""
	}
}

// observe learns from the first bound version of a reserved pod.
func (c *carrier) observe(pod *corev1.Pod, r *reservation) {
	switch {
	case c.probe == pod.UID && pod.Labels[v1alpha1.LabelBindingProbe] == string(pod.UID):
		c.copied = true
	case c.probe == pod.UID, r.carried && pod.Labels[v1alpha1.LabelGroup] == "":
		c.dropped = true
	}
}

package membership

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// probeWait is how long members hold back their patches for the first probe.
// Without it a new leader's whole backlog is patched before any Binding is seen.
const probeWait = 2 * time.Second

// carrier learns whether the API server copies a Binding's labels to the pod.
// A server without PodTopologyLabelsAdmission drops them in silence.
type carrier struct {
	copied bool
	// dropped is final: replicas of the API server may differ from each other.
	dropped bool
	// probe is the one pod whose Binding is testing the server.
	probe types.UID
	// scout is the first pod to need labels. The others wait until known is
	// closed by the first answer, but not beyond waitEnds.
	scout    types.UID
	waitEnds time.Time
	known    chan struct{}
}

func newCarrier() carrier { return carrier{known: make(chan struct{})} }

func (c *carrier) undecided() bool { return !c.copied && !c.dropped }

// patience returns how long the pod should wait for an answer before it is patched.
func (c *carrier) patience(pod types.UID, now time.Time) time.Duration {
	if c.scout == "" {
		c.scout, c.waitEnds = pod, now.Add(probeWait)
	}
	if c.scout == pod || !c.undecided() {
		return 0
	}
	return max(c.waitEnds.Sub(now), 0)
}

// await needs no lock. A context that ends fails the request that follows.
func (c *carrier) await(ctx context.Context, patience time.Duration) {
	select {
	case <-c.known:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

func (c *carrier) trusted() bool { return c.copied && !c.dropped }

// startProbe reports whether the pod's Binding should carry the probe label.
func (c *carrier) startProbe(pod types.UID) bool {
	if !c.undecided() || c.probe != "" {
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
	undecided := c.undecided()
	switch {
	case c.probe == pod.UID && pod.Labels[v1alpha1.LabelBindingProbe] == string(pod.UID):
		c.copied = true
	case c.probe == pod.UID, r.carried && pod.Labels[v1alpha1.LabelGroup] == "":
		c.dropped = true
	}
	if undecided && !c.undecided() {
		close(c.known)
	}
}

package binding

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// probeWait is how long members hold back their patches for the first probe.
// Without it a new leader's whole backlog is patched before any Binding is seen.
const probeWait = 2 * time.Second

// serverSupport says whether the API server copies a Binding's labels to the
// pod. One without PodTopologyLabelsAdmission drops them in silence.
type serverSupport int

const (
	serverUntested serverSupport = iota
	serverCopies
	// serverDrops is final, because replicas of the API server may differ.
	serverDrops
)

// labelProbe finds out with a harmless label on the Binding of a pod that has
// been patched already. It never calls the index while it holds its lock.
type labelProbe struct {
	// answered is closed when support is first known.
	answered chan struct{}

	mu      sync.Mutex
	support serverSupport
	// testing is the one pod whose Binding has the probe label, or nil.
	testing *index.Reservation
	// firstPod is the first to have called await. The others wait until waitEnds.
	firstPod types.UID
	waitEnds time.Time
}

func newLabelProbe() *labelProbe { return &labelProbe{answered: make(chan struct{})} }

func (p *labelProbe) result() serverSupport {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.support
}

// await waits for the answer. The first pod does not, so that there is a Binding to test.
func (p *labelProbe) await(ctx context.Context, pod types.UID) {
	p.mu.Lock()
	if p.firstPod == "" {
		p.firstPod, p.waitEnds = pod, time.Now().Add(probeWait)
	}
	first, waitEnds := p.firstPod == pod, p.waitEnds
	p.mu.Unlock()
	if first {
		return
	}
	select {
	case <-p.answered:
	case <-time.After(time.Until(waitEnds)):
	case <-ctx.Done():
	}
}

// start reports whether the pod's Binding should have the probe label.
func (p *labelProbe) start(r *index.Reservation) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.support != serverUntested || p.testing != nil && p.testing != r && !p.testing.HasEnded() {
		return false
	}
	p.testing = r
	return true
}

// observe learns from the first bound version of a reserved pod.
func (p *labelProbe) observe(pod *corev1.Pod) {
	p.mu.Lock()
	defer p.mu.Unlock()
	probed := p.testing != nil && p.testing.Pod.UID == pod.UID && !p.testing.HasEnded()
	switch {
	case pod.Labels[v1alpha1.LabelGroup] == "", probed && pod.Labels[v1alpha1.LabelBindingProbe] != string(pod.UID):
		p.learn(serverDrops)
	case probed && p.support == serverUntested:
		p.learn(serverCopies)
	}
}

// learn needs the lock held.
func (p *labelProbe) learn(support serverSupport) {
	if p.support == serverUntested {
		close(p.answered)
	}
	p.support = support
}

// HeedVersion keeps labels off Bindings unless every replica of the API server copies them. That is the
// default from 1.35, and a replica may be one version behind the one that has answered.
func (s *Attempts) HeedVersion(server *version.Version) {
	if server.LessThan(version.MajorMinor(1, 36)) {
		s.probe.mu.Lock()
		defer s.probe.mu.Unlock()
		s.probe.learn(serverDrops)
	}
}

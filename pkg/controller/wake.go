package controller

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/pkg/membership"
)

// restPerPod spaces a policy's wake-ups by their size. Woken pods skip their
// back-off, so a busy policy with many of them could crowd out every other pod.
const restPerPod = 10 * time.Millisecond

// waker has waiting members tried again once the index holds the change that
// may help them. The queue's own events can come before that.
type waker struct {
	index    *membership.Index
	activate func(klog.Logger, map[string]*corev1.Pod)

	mu      sync.Mutex
	resting map[membership.Key]time.Time
}

func (w *waker) sync(ctx context.Context, key membership.Key) (time.Duration, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if left := time.Until(w.resting[key]); left > 0 {
		return left, nil
	}
	delete(w.resting, key)
	pods := map[string]*corev1.Pod{}
	for _, pod := range w.index.Wakeable(key) {
		pods[pod.Name] = pod
	}
	if len(pods) == 0 {
		return 0, nil
	}
	w.activate(klog.FromContext(ctx), pods)
	rest := time.Duration(len(pods)) * restPerPod
	w.resting[key] = time.Now().Add(rest)
	return rest, nil
}

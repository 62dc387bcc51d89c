package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/index"
)

const (
	// pausePerPod spaces a policy's wake-ups by their size. Woken pods skip
	// their back-off, so a busy policy could crowd out every other pod.
	pausePerPod = 50 * time.Millisecond
	// pausePerWork keeps the search for pods to wake to a tenth of one core.
	pausePerWork = 9
	// maxPause keeps a wake-up within seconds of its cause.
	maxPause = 10 * time.Second
)

// syncWaiting has waiting members tried again once the index holds a change
// that helps them. The queue's own events can come before that.
func (c *Controller) syncWaiting(ctx context.Context, key index.Key) (time.Duration, error) {
	pausedUntil, _ := c.wakePauses.Get(key)
	if left := time.Until(pausedUntil); left > 0 {
		return left, nil
	}
	c.wakePauses.Forget(key)

	start, pods := time.Now(), map[string]*corev1.Pod{}
	for _, pod := range c.Attempts.TakeWakeable(key) {
		pods[pod.Name] = pod
	}
	pause := min(time.Duration(len(pods))*pausePerPod+time.Since(start)*pausePerWork, maxPause)
	if len(pods) > 0 {
		c.Activate(klog.FromContext(ctx), pods)
	}
	if pause < atOnce {
		return 0, nil
	}
	c.wakePauses.Set(key, time.Now().Add(pause))
	return pause, nil
}

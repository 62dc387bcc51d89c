package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/pkg/membership"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// syncMembers does what members need before or instead of a scheduling cycle.
func (c *Controller) syncMembers(ctx context.Context, key membership.Key) (time.Duration, error) {
	next, doubtErr := c.Index.ResolveDoubts(ctx, c.Client, key)
	view := c.Index.View(key)
	switch {
	case view == nil:
		return next, doubtErr
	case view.Plan == nil:
		return next, errors.Join(doubtErr, c.syncUnplanned(ctx, view))
	}

	// A group is stored before anything is written that commits a pod to it.
	if err := c.storeDealt(ctx, view); err != nil {
		return next, errors.Join(doubtErr, err)
	}

	var writes batch
	for _, m := range view.Plan.Members {
		switch {
		case adoptable(m):
			writes.do(func() error { return c.adopt(ctx, view.Plan, m) })
		case m.Pending() && m.Pod.Gated:
			c.ungate(ctx, view, m, &writes)
		case m.Pending():
			missing := view.Plan.MissingTolerations(m.Pod.Pod)
			if len(missing) > 0 && c.Index.Profile(m.Pod.Pod).Refusal(missing) == "" {
				writes.do(func() error { return c.Index.Tolerate(ctx, c.Client, m.Pod.Pod, missing) })
			}
		}
	}
	return next, errors.Join(doubtErr, writes.err())
}

// headStart bounds how long StoreBacklog holds up a new leader's first cycle.
const headStart = 2 * time.Second

// StoreBacklog stores the groups of the members that wait for a new leader. A
// pod that outruns its roster needs a PreBind, whose extra write slows the
// other rosters in turn. PreBind still stores whatever is left undone.
func (c *Controller) StoreBacklog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	keys := c.Index.Keys()
	workqueue.ParallelizeUntil(ctx, workersPerLoop, len(keys), func(i int) {
		if view := c.Index.View(keys[i]); view != nil && view.Plan != nil {
			if err := c.storeDealt(ctx, view); err != nil {
				klog.FromContext(ctx).V(2).Info("Left a roster for later", "policy", view.Key, "err", err)
			}
		}
	})
}

func (c *Controller) storeDealt(ctx context.Context, view *membership.View) error {
	var dealt []*placement.Member
	for _, m := range view.Plan.Members {
		if m.Group != "" && m.Wait == "" && (m.Pending() || adoptable(m)) {
			dealt = append(dealt, m)
		}
	}
	if len(dealt) == 0 {
		return nil
	}
	return c.Index.StoreGroups(ctx, view.Key, dealt)
}

func adoptable(m *placement.Member) bool {
	return m.Enrolled && m.Running() && m.Pod.Group == "" && m.Group != "" && m.Wait == ""
}

func (c *Controller) adopt(ctx context.Context, plan *placement.Plan, m *placement.Member) error {
	repaired, err := c.Index.Adopt(ctx, c.Client, plan, m)
	if err != nil {
		return fmt.Errorf("adopting pod %q: %w", m.Name, err)
	}
	c.Reporter.adopted(m, repaired)
	return nil
}

func (c *Controller) ungate(ctx context.Context, view *membership.View, m *placement.Member, writes *batch) {
	pod, wait := view.Plan.Ungate(m)
	if wait == "" {
		wait = c.Index.Profile(pod).Refusal(view.Plan.MissingTolerations(m.Pod.Pod))
	}
	if wait != "" {
		c.explainGate(ctx, m.Pod, membership.Explain(view.Key, wait), writes)
		return
	}
	writes.do(func() error {
		if err := c.Index.Ungate(ctx, c.Client, pod); err != nil {
			return fmt.Errorf("lifting the gate of pod %q: %w", m.Name, err)
		}
		return nil
	})
}

// syncUnplanned serves the members of a policy that is missing or unreadable.
func (c *Controller) syncUnplanned(ctx context.Context, view *membership.View) error {
	var writes batch
	if view.Policy == nil {
		created, err := c.createDefault(ctx, view)
		if created {
			return nil
		}
		if err != nil {
			writes.errs = append(writes.errs, err)
		}
	}
	for _, pod := range view.Unplanned {
		if pod.Gated && !pod.Terminating() {
			c.explainGate(ctx, pod, membership.Explain(view.Key, view.Problem), &writes)
		}
	}
	return writes.err()
}

// explainGate says why a pod stays gated. It is never tried, so the scheduler
// gives it no condition.
func (c *Controller) explainGate(ctx context.Context, pod *placement.Pod, message string, writes *batch) {
	if pod.Unscheduled() == message {
		return
	}
	writes.do(func() error {
		next := pod.DeepCopy()
		for i := range next.Status.Conditions {
			if condition := &next.Status.Conditions[i]; condition.Type == corev1.PodScheduled {
				condition.Message = message
			}
		}
		if _, err := c.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("explaining the gate of pod %q: %w", pod.Name, err)
		}
		return nil
	})
}

package binding

import (
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

// Failed notes that the scheduler has given up on a pod for now. A stock plugin
// can refuse a member before this one sees it, or after it has a place.
func (s *Attempts) Failed(pod *corev1.Pod) {
	latest, key, revision := s.index.Awaiting(pod)
	s.waiting.edit(pod.UID, func(last *waitingPod) *waitingPod {
		switch {
		case latest == nil:
			return nil
		case last == nil || last.failed:
			return &waitingPod{verdict: verdict{Candidate: &index.Candidate{Pod: pod, Policy: key, Revision: revision}}, failed: true}
		}
		next := *last
		next.failed = true
		return &next
	})
	if latest != nil {
		s.index.Announce(key, index.AttemptFailed)
	}
}

// TakeWakeable returns the policy's waiting pods for which this plugin's
// answer has changed: they wait for another reason, or may take a node that
// they were refused. It returns a pod once for each attempt.
//
// Pods that another plugin refused are left to that plugin's queueing hints.
func (s *Attempts) TakeWakeable(key index.Key) (wake []*corev1.Pod) {
	for _, w := range s.waiting.list(key) {
		if !w.failed {
			continue
		}
		latest, policy, revision := s.index.Awaiting(w.Pod)
		var next *waitingPod
		if policy == key {
			next = s.recheck(w, latest, revision)
		}
		if next == w {
			continue
		}
		s.waiting.edit(w.Pod.UID, func(now *waitingPod) *waitingPod {
			if now != w {
				// A later attempt has seen the change.
				return now
			}
			if next == nil && latest != nil {
				wake = append(wake, latest)
			}
			return next
		})
	}
	return wake
}

// recheck returns a pod's entry as of a revision, or nil if the pod is to be woken.
func (s *Attempts) recheck(w *waitingPod, latest *corev1.Pod, revision uint64) *waitingPod {
	switch {
	case !w.wait.Waits() && w.options == nil:
		return w
	case w.wakeOnAnyChange && w.Revision != revision:
		return nil
	case w.checked == revision && w.Pod.Generation == latest.Generation && !s.joinChanged(w):
		return w
	}
	now := s.judge(s.index.Candidate(latest), nil)
	if now.wait != w.wait || now.options.AllowsMoreThan(w.options) {
		return nil
	}
	// The newer verdict lets the older plan be freed.
	next := *w
	next.verdict, next.checked = now, now.Revision
	return &next
}

// joinChanged reports whether a pod's place in the line of joiners has changed,
// as when the one before it turns Ready. That changes no revision.
func (s *Attempts) joinChanged(w *waitingPod) bool {
	if w.Plan == nil {
		return false
	}
	now := s.joinWait(w.Policy, w.Plan.Policy, w.Pod.Name)
	return now != w.wait && (now.Waits() || w.wait.Reason == facts.WaitJoin)
}

// DependsOnRoom reports whether more or less free room on a node could change
// this plugin's answer to a waiting pod. The index does not see room.
func (s *Attempts) DependsOnRoom(pod *corev1.Pod) bool {
	w, _ := s.waiting.get(pod.UID)
	return w.dependsOnRoom
}

// AllowedNode reports whether a waiting pod's last attempt would have allowed
// a node. If the scheduler's cache gets the node only afterwards, the index
// sees no change that would wake the pod.
func (s *Attempts) AllowedNode(pod *corev1.Pod, node string) bool {
	w, _ := s.waiting.get(pod.UID)
	if w.options == nil {
		return false
	}
	_, refusal := w.options.Check(node)
	return refusal == ""
}

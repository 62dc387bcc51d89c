package index

import (
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/placement"
)

// Verdict is what an attempt's PreFilter found.
type Verdict struct {
	// Wait says why no node can take the member. Options is then nil.
	Wait    string
	Options *placement.Options
	// DependsOnRoom is true if nodes were kept for other groups, a choice that
	// rests on the free room in the scheduler's snapshot.
	DependsOnRoom bool
}

// waitingPod is what the index remembers of a pod's last attempt, to wake the
// pod only for a change that can help it.
type waitingPod struct {
	Verdict
	// attempted is the revision of the attempt. The Verdict was last found to
	// hold at checked.
	attempted, checked uint64
	// wakeOnAnyChange is true if the Verdict does not show all that was refused.
	wakeOnAnyChange bool
}

// NoteVerdict remembers an attempt's verdict, until the pod has a place.
func (x *Index) NoteVerdict(c *Candidate, verdict Verdict) {
	x.lock()
	defer x.unlock()
	e, p := x.entry(c.Pod), x.lookup(c.Policy)
	if e == nil || p == nil {
		return
	}
	e.waiting = &waitingPod{
		Verdict: verdict, attempted: c.revision, checked: c.revision,
		wakeOnAnyChange: verdict.DependsOnRoom || c.OnlyNode != "",
	}
	// The pod may have been told to wait for tolerations that it has by now.
	if p.revision != c.revision || e.pod.Generation != c.Pod.Generation {
		e.waiting.checked = 0
		x.onChange(p.key)
	}
}

// WakeOnAnyChange notes that an attempt refused a node for a reason that its
// verdict does not show.
func (x *Index) WakeOnAnyChange(c *Candidate) {
	x.lock()
	defer x.unlock()
	x.wakeOnAnyChange(c)
}

func (x *Index) wakeOnAnyChange(c *Candidate) {
	if e := x.entry(c.Pod); e != nil && e.waiting != nil && !e.waiting.wakeOnAnyChange {
		e.waiting.wakeOnAnyChange = true
		x.onChange(c.Policy)
	}
}

// LastVerdict returns the verdict that a pod waits on, if it waits.
func (x *Index) LastVerdict(pod *corev1.Pod) (verdict Verdict, waits bool) {
	x.lock()
	defer x.unlock()
	if e := x.entry(pod); e != nil && e.waiting != nil {
		return e.waiting.Verdict, true
	}
	return Verdict{}, false
}

// recheck is a waiting pod whose policy has changed since its verdict.
type recheck struct {
	*Candidate
	waiting *waitingPod
	was     Verdict
	// now is nil if the pod is to be woken.
	now *Verdict
}

// TakeWakeable returns the policy's waiting pods for which this plugin's
// answer has changed: they wait for another reason, or may take a node that
// they were refused. It returns a pod once for each attempt.
//
// Pods that another plugin refused are left to that plugin's queueing hints.
// The comparison walks the nodes, so it runs between two holds of the lock.
func (x *Index) TakeWakeable(key Key) []*corev1.Pod {
	rechecks := x.dueRechecks(key)
	for _, r := range rechecks {
		if r.now == nil {
			continue
		}
		r.now.Options, r.now.Wait = r.Options(nil)
		if r.now.Wait != r.was.Wait || r.now.Options != nil && r.now.Options.AllowsMoreThan(r.was.Options) {
			r.now = nil
		}
	}
	return x.finishRechecks(rechecks)
}

func (x *Index) dueRechecks(key Key) (due []*recheck) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil {
		return nil
	}
	for _, e := range p.pods {
		switch w := e.waiting; {
		case w == nil:
		case w.wakeOnAnyChange && w.attempted != p.revision:
			due = append(due, &recheck{Candidate: &Candidate{Pod: e.pod}, waiting: w})
		case w.checked != p.revision || x.turnChanged(p, e):
			due = append(due, &recheck{Candidate: x.candidate(e, e.pod), waiting: w, was: w.Verdict, now: &Verdict{}})
		}
	}
	return due
}

func (x *Index) finishRechecks(rechecks []*recheck) (wake []*corev1.Pod) {
	x.lock()
	defer x.unlock()
	for _, r := range rechecks {
		switch e := x.entry(r.Pod); {
		case e == nil || e.waiting != r.waiting:
			// A later attempt has seen the change.
		case r.now == nil:
			e.waiting, wake = nil, append(wake, e.pod)
		default:
			// The newer options let the older plan be freed.
			e.waiting.Options, e.waiting.checked = r.now.Options, r.revision
		}
	}
	return wake
}

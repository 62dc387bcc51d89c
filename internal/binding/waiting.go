package binding

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/joining"
	"bulkhead.dev/bulkhead/internal/placement"
)

// waitingRoom remembers each member's last attempt until it has a place, to wake
// it only for a change that can help it. It never calls the index under its lock.
type waitingRoom struct {
	mu       sync.Mutex
	policies map[index.Key]*waitingPods
	byPod    map[types.UID]*waitingPod
}

// waitingPods is one policy's part of the room.
type waitingPods struct {
	pods map[types.UID]*waitingPod
	// joins caches joining.Waits for joinsOf. It is nil once a pod has come or gone that it depends on.
	joins   map[string]string
	joinsOf index.Snapshot
}

// waitingPod is a pod's last attempt. It is replaced, and never changed.
type waitingPod struct {
	verdict
	// checked is the revision at which the verdict was last found to hold.
	checked uint64
	// dependsOnRoom is true if nodes were kept for other members, a choice that
	// rests on the free room in the scheduler's snapshot.
	dependsOnRoom bool
	// wakeOnAnyChange is true if the verdict does not show all that was refused.
	wakeOnAnyChange bool
	// failed is true once the attempt is over.
	failed bool
}

func newWaitingRoom() *waitingRoom {
	return &waitingRoom{policies: map[index.Key]*waitingPods{}, byPod: map[types.UID]*waitingPod{}}
}

// stuck reports whether the pod is known to wait for more than its place in the
// line of joiners. A reason that a plan would show does not count, or the order
// in which pods are retried would decide who joins first.
func (w *waitingPod) stuck() bool {
	passing := []facts.WaitReason{facts.WaitJoin, facts.WaitPolicy, facts.WaitGroup, facts.WaitTolerations}
	return w != nil && w.failed && !slices.Contains(passing, w.wait.Reason)
}

// put replaces a pod's entry by next, which may be nil. It needs the lock.
func (r *waitingRoom) put(pod types.UID, next *waitingPod) {
	if old := r.byPod[pod]; old != nil {
		p := r.policies[old.Policy]
		delete(r.byPod, pod)
		delete(p.pods, pod)
		if old.stuck() {
			p.joins = nil
		}
	}
	if next != nil {
		p := r.of(next.Policy)
		r.byPod[pod], p.pods[pod] = next, next
		if next.stuck() {
			p.joins = nil
		}
	}
}

func (r *waitingRoom) of(key index.Key) *waitingPods {
	if r.policies[key] == nil {
		r.policies[key] = &waitingPods{pods: map[types.UID]*waitingPod{}}
	}
	return r.policies[key]
}

// edit changes a pod's entry, which is nil if it has none. change returns the new one, or nil.
func (r *waitingRoom) edit(pod types.UID, change func(*waitingPod) *waitingPod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(pod, change(r.byPod[pod]))
}

func (r *waitingRoom) get(pod types.UID) (entry waitingPod, waits bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.byPod[pod]; w != nil {
		return *w, true
	}
	return entry, false
}

// list returns a policy's entries, and forgets the policy if it has none.
func (r *waitingRoom) list(key index.Key) []*waitingPod {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := slices.Collect(maps.Values(r.of(key).pods))
	if len(entries) == 0 {
		delete(r.policies, key)
	}
	return entries
}

// joinWaits returns why each member of a snapshot must wait to join, by name.
func (r *waitingRoom) joinWaits(snapshot *index.Snapshot, schedulers []string) map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.of(snapshot.Key)
	if p.joins == nil || p.joinsOf.Plan != snapshot.Plan || p.joinsOf.Policy != snapshot.Policy {
		p.joinsOf = *snapshot
		p.joins = joining.Waits(snapshot.Plan, snapshot.Seeds(time.Time{}).Founder(), func(m *placement.Member) bool {
			return slices.Contains(schedulers, m.Pod.Spec.SchedulerName) && len(m.Pod.Spec.SchedulingGates) == 0 && !p.pods[m.Pod.UID].stuck()
		})
	}
	return p.joins
}

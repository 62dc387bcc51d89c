// Package binding takes a member through one attempt, from PreFilter to Bind.
//
// The scheduling cycle calls Begin, Filter, Reserve and ConsiderSeed. They
// never block, because every pod in the cluster queues behind them. The
// binding cycle runs on a goroutine for each pod, and calls PreFlight, Prepare,
// MarkSeed and Bind. All waiting and writing happens there.
package binding

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/seeding"
)

// Binder is the way that a profile's pods reach the API server.
type Binder struct {
	Client kubernetes.Interface
	// Carries is true if Bulkhead makes the Binding, and so can put labels on it.
	Carries bool
}

// Attempts is what all attempts share. It is safe for concurrent use.
type Attempts struct {
	Gate *BudgetGate

	index   *index.Index
	waiting *waitingRoom
	writer  *apiwriter.Writer
	seeder  *seeding.Seeder
	limiter *bindLimiter
	probe   *labelProbe
}

// New returns the Attempts of an index. There must be only one.
func New(x *index.Index, writer *apiwriter.Writer, seeder *seeding.Seeder) *Attempts {
	s := &Attempts{
		Gate: newBudgetGate(x), index: x, waiting: newWaitingRoom(),
		writer: writer, seeder: seeder, limiter: newBindLimiter(), probe: newLabelProbe(),
	}
	x.OnBound(s.probe.observe)
	return s
}

// Begin starts an attempt for a member, or says why it must wait. Each attempt
// that binds no pod must end in a call of Failed.
func (s *Attempts) Begin(pod *corev1.Pod, room capacity.Room) (attempt *Attempt, wait string) {
	v := s.judge(s.index.Candidate(pod), room)
	w := &waitingPod{verdict: v, checked: v.Revision}
	if v.options != nil {
		w.dependsOnRoom = v.options.DependsOnRoom()
	} else if v.wait.Reason == facts.WaitNode {
		_, withAnyRoom := v.Plan.Options(v.Member, nil)
		w.dependsOnRoom = withAnyRoom == ""
	}
	w.wakeOnAnyChange = w.dependsOnRoom || v.OnlyNode != ""
	s.waiting.edit(pod.UID, func(*waitingPod) *waitingPod { return w })
	if v.wait.Waits() {
		return nil, index.Explain(v.Policy, v.wait.Message)
	}
	return &Attempt{Options: v.options, shared: s, pod: pod, candidate: v.Candidate, room: room}, ""
}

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
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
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
	index   *index.Index
	writer  *apiwriter.Writer
	seeder  *seeding.Seeder
	limiter *bindLimiter
	probe   *labelProbe
}

// New returns the Attempts of an index. There must be only one.
func New(x *index.Index, writer *apiwriter.Writer, seeder *seeding.Seeder) *Attempts {
	s := &Attempts{index: x, writer: writer, seeder: seeder, limiter: newBindLimiter(), probe: newLabelProbe()}
	x.OnBound(s.probe.observe)
	return s
}

// Begin starts an attempt for a member, or says why it must wait.
func (s *Attempts) Begin(pod *corev1.Pod, room placement.Room) (attempt *Attempt, wait string) {
	candidate := s.index.BeginAttempt(pod)
	options, wait := candidate.Options(room)
	verdict := index.Verdict{Wait: wait, Options: options}
	if options != nil {
		verdict.DependsOnRoom = options.DependsOnRoom()
	} else {
		_, waitWithAnyRoom := candidate.Options(nil)
		verdict.DependsOnRoom = waitWithAnyRoom != wait
	}
	s.index.NoteVerdict(candidate, verdict)
	if wait != "" {
		return nil, index.Explain(candidate.Policy, wait)
	}
	return &Attempt{Options: options, shared: s, pod: pod, candidate: candidate, room: room}, ""
}

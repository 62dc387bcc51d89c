package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
)

// ConfirmFailedBinds reads each pod whose bind failed long enough ago, and
// frees its place unless it turns out to be bound. It returns how long to wait
// for the next one, or 0.
func (s *Attempts) ConfirmFailedBinds(ctx context.Context, client kubernetes.Interface, key index.Key) (time.Duration, error) {
	due, next := s.index.UnconfirmedBinds(key)
	if abandoned := s.index.ExpireAbandoned(key); abandoned > 0 {
		next = min(cmp.Or(next, abandoned), abandoned)
	}
	var failures []error
	for _, bind := range due {
		if err := s.writer.Using(client).RefreshPod(ctx, bind.Pod); err != nil {
			failures = append(failures, fmt.Errorf("reading pod %q after a failed bind: %w", bind.Pod.Name, err))
			continue
		}
		s.index.ReleaseUnconfirmed(bind)
	}
	return next, errors.Join(failures...)
}

// LabelRunning gives a running member that has no group label the plan's
// group. It reports whether the pod's Binding should have delivered the labels.
func (s *Attempts) LabelRunning(ctx context.Context, client kubernetes.Interface, plan *placement.Plan,
	m *placement.Member) (repaired bool, err error) {
	repaired = s.index.IsReserved(m.Pod.Pod)
	_, err = s.writer.Using(client).Relabel(ctx, m.Pod.Pod, Labels(plan.Layout, &m.Member, m.Group, m.Node))
	return repaired, err
}

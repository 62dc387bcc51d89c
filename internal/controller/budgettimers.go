package controller

import (
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/index"
)

// budgetTimers runs one budget's timers on this process's monotonic clock.
type budgetTimers struct {
	timers budget.Timers
	start  time.Time
	// speed is 1 outside tests.
	speed int64
}

func newBudgetTimers(speedup int) *budgetTimers {
	return &budgetTimers{start: time.Now(), speed: int64(max(speedup, 1))}
}

// observe must be called after the budget was read.
func (t *budgetTimers) observe(owner budget.Policy, pdb *policyv1.PodDisruptionBudget) budget.Observation {
	return t.timers.Observe(owner, pdb, t.start.Add(time.Since(t.start)*time.Duration(t.speed)))
}

// decideCached returns a decision whose Write must not be sent.
func (t *budgetTimers) decideCached(view *index.DisruptionView) budget.Decision {
	return budget.Decide(t.observe(view.Owner, view.Budget), view.BudgetMembers(view.Cached), view.Budgets)
}

// realTime returns how long the timers take to advance by d. It rounds up, so
// that only 0 gives 0.
func (t *budgetTimers) realTime(d time.Duration) time.Duration {
	return time.Duration((int64(d) + t.speed - 1) / t.speed)
}

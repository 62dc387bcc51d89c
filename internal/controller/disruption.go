package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// evictAgainAfter follows a 429. One from the budget brings a sync sooner, when
// the budget changes, but one from a busy API server does not.
const evictAgainAfter = 5 * time.Second

// guard is what the disruption loop last decided for a policy. It is replaced, and never changed.
type guard struct {
	// policy is the version that was decided on.
	policy   *policies.Stored
	report   disruption.Report
	memory   disruption.Memory
	verdicts map[string]disruption.Verdict
	// failure is why the last eviction or delete failed, or nil.
	failure error
}

// step is a decision with what it was made on.
type step struct {
	disruption.Decision
	snapshot *index.Snapshot
	owner    disruption.Owner
	budget   *policyv1.PodDisruptionBudget
}

// syncDisruption carries out a policy's drains and rollouts. It makes no request
// unless the cached objects call for a write.
func (c *Controller) syncDisruption(ctx context.Context, key index.Key) (time.Duration, error) {
	cached := c.decideCached(key)
	if cached == nil {
		next, err := c.answerUnguarded(ctx, key)
		return next, errors.Join(err, c.dropBudget(ctx, key))
	}
	if !cached.Acts() {
		c.publish(ctx, cached, nil)
		return until(cached.Recheck), nil
	}
	if len(cached.Withdraw) == 0 {
		return c.act(ctx, cached)
	}
	// The passes loop has failed, or is behind. Live objects might call for the pass that it is
	// ending, and the two would then undo each other's writes. A write brings another sync.
	if err := withdrawUnsafe(ctx, c.writer(), cached); err != nil {
		return 0, c.noteUnwritten(ctx, cached, err)
	}
	return 0, nil
}

// act decides again on live objects, and then writes: the budget, what must be
// recorded in the status, and last the deletes and evictions.
func (c *Controller) act(ctx context.Context, cached *step) (time.Duration, error) {
	live, err := c.decideLive(ctx, cached.snapshot)
	if err == nil && live.Write != nil {
		err = c.writeBudget(ctx, live.owner, live.budget, live.Write)
	}
	if err != nil {
		return 0, c.noteUnwritten(ctx, cached, err)
	}
	last, _ := c.guards.Get(live.snapshot.Key)
	if len(live.Evict)+len(live.Delete) == 0 {
		last.failure = nil
	}
	c.publish(ctx, live, last.failure)
	if live.Record {
		// Its write brings another sync.
		return until(live.Recheck), c.storeGuard(ctx, live)
	}
	next, err := c.takeDown(ctx, live)
	if !apiwriter.IsStale(err) && ctx.Err() == nil {
		c.publish(ctx, live, err)
	}
	return cmp.Or(next, until(live.Recheck)), err
}

// decideCached returns a step that must not be carried out, or nil if the policy asks for no budget.
func (c *Controller) decideCached(key index.Key) *step {
	policy, budget := c.Index.Budget(key)
	if policy == nil || policy.Spec.Disruption == nil {
		return nil
	}
	now := time.Now()
	return c.decide(c.Index.Deal(key), budget, c.Index.CheckPods(key), now)
}

// decideLive reads in the order that package disruption asks for.
func (c *Controller) decideLive(ctx context.Context, cached *index.Snapshot) (*step, error) {
	key := cached.Key
	budget, err := c.writer().ReadBudget(ctx, key)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	live, err := c.writer().ReadWorkloads(ctx, cached)
	if err != nil {
		return nil, err
	}
	snapshot := c.Index.LiveSnapshot(key, live)
	if !asksForBudget(snapshot) {
		return nil, index.ErrStale
	}
	checks, err := c.writer().ReadCheckPods(ctx, key.Namespace, snapshot.Policy.Spec.Disruption.Checks)
	if err != nil {
		return nil, err
	}
	return c.decide(snapshot, budget, checks, now), nil
}

func asksForBudget(snapshot *index.Snapshot) bool {
	return snapshot.Planned() && snapshot.Policy.Spec.Disruption != nil
}

func (c *Controller) decide(snapshot *index.Snapshot, budget *policyv1.PodDisruptionBudget, checks []*facts.Pod, now time.Time) *step {
	if !asksForBudget(snapshot) {
		return nil
	}
	owner, _ := c.Attempts.Gate.Owner(snapshot.Policy)
	last, _ := c.guards.Get(snapshot.Key)
	in := c.inputOf(snapshot, now)
	in.Owner, in.Budget, in.Budgets, in.CheckPods = owner, budget, c.Index.BudgetsOver(snapshot.Key), checks
	in.Neighbours, in.AboutToBind, in.Memory = c.hosts.Neighbours(snapshot.Key), c.Attempts.Gate.AboutToBind(snapshot), last.memory
	return &step{snapshot: snapshot, owner: owner, budget: budget, Decision: disruption.Decide(in)}
}

// inputOf returns as much of an input as a policy with no budget has.
func (c *Controller) inputOf(snapshot *index.Snapshot, now time.Time) disruption.Input {
	plan := snapshot.Plan
	return disruption.Input{
		Owner: disruption.Owner{IsolationPolicy: snapshot.Policy.IsolationPolicy}, Members: plan.Everyone(), Sets: plan.StatefulSets,
		Placement: plan, Operation: plan.Operation, HandingOver: snapshot.Seeds(now).HandingOver(), Speedup: c.Speedup, Now: now,
	}
}

// answerUnguarded answers the command that is under way in a policy that asks for no budget.
func (c *Controller) answerUnguarded(ctx context.Context, key index.Key) (time.Duration, error) {
	if policy, _ := c.Index.Budget(key); policy == nil || policy.Annotations[v1alpha1.AnnotationOperation] == "" {
		return 0, nil
	}
	var recheck time.Time
	err := c.writer().StoreStatus(ctx, key, func(latest *index.Snapshot, status *v1alpha1.IsolationPolicyStatus) {
		if latest.Planned() && !asksForBudget(latest) {
			status.Operation, recheck = disruption.AnswerUnguarded(c.inputOf(latest, time.Now()))
		}
	})
	return until(recheck), err
}

// storeGuard stores the last report. It fails if the spec has changed since, which may have paused the rollout.
func (c *Controller) storeGuard(ctx context.Context, s *step) error {
	var stale error
	err := c.writer().StoreStatus(ctx, s.snapshot.Key, func(latest *index.Snapshot, status *v1alpha1.IsolationPolicyStatus) {
		if c.addGuard(latest, status); !latest.Policy.SameSpec(s.snapshot.Policy) {
			stale = index.ErrStale
		}
	})
	if err == nil && stale == nil && s.Approved != nil {
		c.Reporter.approved(s.owner.IsolationPolicy, s.Approved)
	}
	return cmp.Or(err, stale)
}

// publish keeps a step for the next, and tells of it: in the status, the metrics, events and the log.
func (c *Controller) publish(ctx context.Context, s *step, failure error) {
	key, policy, report := s.snapshot.Key, s.snapshot.Policy, s.Report
	if failure != nil {
		report.NotTakenDown(failure)
	}
	last, known := c.guards.Get(key)
	c.guards.Set(key, guard{policy: policy, report: report, memory: s.Memory, verdicts: s.Verdicts, failure: failure})
	c.Attempts.Gate.Settle(key, report.Unwritable())
	logVerdicts(klog.FromContext(ctx).V(4), key, last.verdicts, s.Verdicts)
	before := policy.Status.Conditions
	if known && last.policy.UID == policy.UID {
		if last.policy.Generation == policy.Generation && equality.Semantic.DeepEqual(last.report, report) {
			return
		}
		before = last.report.Conditions()
	}
	c.Reporter.guarded(policy.IsolationPolicy, before, &report)
	c.Index.Announce(key, index.FindingsChanged)
}

// logVerdicts says why each member may or may not go, whenever that changes.
func logVerdicts(logger klog.Logger, key index.Key, before, verdicts map[string]disruption.Verdict) {
	if !logger.Enabled() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(verdicts)) {
		switch v := verdicts[name]; {
		case v == before[name]:
		case v.Wait.Waits():
			logger.Info("A member may not go yet", "policy", key, "pod", name, "reason", v.Wait.Reason, "message", v.Wait.Message)
		default:
			logger.Info("A member may go", "policy", key, "pod", name, "message", v.Leave)
		}
	}
}

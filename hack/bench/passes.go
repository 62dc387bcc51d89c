package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// Each policy of this workload has six members, and the first group's zone is cordoned.
// Once leaver has gone, follower gets a pass, and keeps it while bystander, of another group, is Ready.
const (
	leaver, bystander, follower = 0, 1, zoneCount
	// passesPerRound is for /proc, which counts CPU time in steps of 10 ms.
	passesPerRound = 20
)

func podName(set, ordinal int) string { return fmt.Sprint(setName(set), "-", ordinal) }

func (b *bench) measurePasses(ctx context.Context, w workload) error {
	runs := map[string]results{}
	for _, e := range w.entrants {
		rs, err := b.passesOf(ctx, e)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		b.progress.Printf("%s: %s: %v", w.name, e.name, rs)
		runs[e.name] = rs
	}
	printFigures(b.out, w, runs, cpuPerCordon, cpuPerPass, withdrawal, withdrawalWhileBusy, withdrawalOfAll, passesLeft)
	return nil
}

func (b *bench) passesOf(ctx context.Context, e entrant) (rs results, err error) {
	placer, err := b.bringToRest(ctx, e)
	if err != nil {
		return nil, err
	}
	placer.Kill()
	e.backlog.shippedLimits = true
	scheduler, err := b.leadUntilQuiet(ctx, e)
	if err != nil {
		return nil, err
	}
	defer func() {
		scheduler.Kill()
		err = errors.Join(err, b.cordonZone(ctx, false))
	}()
	for range b.rounds {
		rs = append(rs, result{})
	}
	for round, r := range rs {
		if r[cpuPerCordon], err = b.cpuOf(ctx, scheduler, func() error { return b.cordon(ctx, 0, round%2 == 0) }); err != nil {
			return nil, err
		}
	}
	if _, err := b.cpuOf(ctx, scheduler, func() error {
		return errors.Join(b.cordonZone(ctx, true), b.open(ctx, 0, 1), b.awaitPass(ctx, 0, true))
	}); err != nil {
		return nil, err
	}
	for _, r := range rs {
		var slowest time.Duration
		cpu, err := b.cpuOf(ctx, scheduler, func() error {
			for range max(passesPerRound/b.shrink, 1) {
				took, err := b.withdraw(ctx)
				if slowest = max(slowest, took); err != nil {
					return err
				}
				if err := b.awaitPass(ctx, 0, true); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		r[cpuPerPass], r[withdrawal] = cpu/float64(max(passesPerRound/b.shrink, 1)), slowest.Seconds()
	}
	if err := b.open(ctx, 1, e.backlog.sets); err != nil {
		return nil, err
	}
	for round, r := range rs {
		if round > 0 {
			if scheduler, err = b.lead(ctx, e); err != nil {
				return nil, err
			}
		}
		if err := b.stopWithPasses(ctx, e, scheduler, r); err != nil {
			return nil, err
		}
	}
	return rs, nil
}

// stopWithPasses fails a second group of every policy, withdraws the first one's pass again while the others are getting
// theirs back, and stops the scheduler once all have one.
func (f *fixture) stopWithPasses(ctx context.Context, e entrant, scheduler *cluster.Scheduler, r result) error {
	all := e.backlog.sets
	setBystanders := func(ready bool, first, end int) error {
		return inParallel(ctx, end-first, func(ctx context.Context, i int) error {
			return f.setReady(ctx, namespace, podName(first+i, bystander), ready)
		})
	}
	if _, err := f.cpuOf(ctx, scheduler, func() error { return f.awaitPasses(ctx, e, all) }); err != nil {
		return err
	}
	start := time.Now()
	if err := errors.Join(setBystanders(false, 0, all), f.awaitPasses(ctx, e, 0)); err != nil {
		return err
	}
	r[withdrawalOfAll] = time.Since(start).Seconds()
	if err := errors.Join(setBystanders(true, 0, 1), f.awaitPass(ctx, 0, true), setBystanders(true, 1, all)); err != nil {
		return err
	}
	took, err := f.withdraw(ctx)
	if err := errors.Join(err, f.awaitPasses(ctx, e, all)); err != nil {
		return err
	}
	scheduler.Stop()
	left, err := f.countPasses(ctx, e)
	r[withdrawalWhileBusy], r[passesLeft] = took.Seconds(), float64(left)
	return err
}

func (f *fixture) awaitPasses(ctx context.Context, e entrant, want int) error {
	return cluster.Poll(ctx, cluster.Patience, func(ctx context.Context) error {
		open, err := f.countPasses(ctx, e)
		if err == nil && open != want {
			return fmt.Errorf("%d policies have a pass, want %d", open, want)
		}
		return err
	})
}

// lead starts a scheduler, and returns once it has the Lease.
func (f *fixture) lead(ctx context.Context, e entrant) (*cluster.Scheduler, error) {
	scheduler, err := f.startBehindLease(ctx, e)
	if err == nil {
		_, err = f.releaseLease(ctx, e.profile)
	}
	return scheduler, err
}

func (f *fixture) leadUntilQuiet(ctx context.Context, e entrant) (*cluster.Scheduler, error) {
	scheduler, err := f.lead(ctx, e)
	if err == nil {
		_, err = f.awaitQuiet(ctx, scheduler)
	}
	return scheduler, err
}

// cpuOf returns the milliseconds that a scheduler spends on a change, and on all that follows from it.
func (f *fixture) cpuOf(ctx context.Context, scheduler *cluster.Scheduler, change func() error) (float64, error) {
	before, err := cpuTime(scheduler.PID())
	if err != nil {
		return 0, err
	}
	if err := change(); err != nil {
		return 0, err
	}
	after, err := f.awaitQuiet(ctx, scheduler)
	return float64((after.cpu - before).Milliseconds()), err
}

func (f *fixture) cordon(ctx context.Context, node int, cordoned bool) error {
	return cluster.Edit(ctx, f.Client.CoreV1().Nodes(), nodeName(node), func(node *corev1.Node) { node.Spec.Unschedulable = cordoned })
}

func (f *fixture) cordonZone(ctx context.Context, cordoned bool) error {
	return inParallel(ctx, (f.nodes+zoneCount-1)/zoneCount, func(ctx context.Context, i int) error { return f.cordon(ctx, i*zoneCount, cordoned) })
}

// open begins the first group's turn in some policies.
func (f *fixture) open(ctx context.Context, first, end int) error {
	return inParallel(ctx, end-first, func(ctx context.Context, i int) error {
		return f.Client.CoreV1().Pods(namespace).Delete(ctx, podName(first+i, leaver), *metav1.NewDeleteOptions(0))
	})
}

// withdraw fails a second group of the first policy until its pass has ended, and returns how long that took.
func (f *fixture) withdraw(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	if err := errors.Join(f.setReady(ctx, namespace, podName(0, bystander), false), f.awaitPass(ctx, 0, false)); err != nil {
		return 0, err
	}
	return time.Since(start), f.setReady(ctx, namespace, podName(0, bystander), true)
}

func hasPass(budget *policyv1.PodDisruptionBudget, set int) bool {
	return !slices.Contains(budget.Spec.Selector.MatchExpressions[0].Values, podName(set, follower))
}

func (f *fixture) awaitPass(ctx context.Context, set int, want bool) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	budgets := f.Client.PolicyV1().PodDisruptionBudgets(namespace)
	// A watch that names no version begins with the present one.
	watcher, err := budgets.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: v1alpha1.BudgetPrefix + setName(set)}))
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if budget, ok := event.Object.(*policyv1.PodDisruptionBudget); ok && hasPass(budget, set) == want {
			return nil
		}
	}
	return fmt.Errorf("whether %s has a pass did not turn %t", podName(set, follower), want)
}

func (f *fixture) countPasses(ctx context.Context, e entrant) (n int, err error) {
	budgets, err := f.Client.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	for set := range e.backlog.sets {
		if slices.ContainsFunc(budgets.Items, func(budget policyv1.PodDisruptionBudget) bool {
			return budget.Name == v1alpha1.BudgetPrefix+setName(set) && hasPass(&budget, set)
		}) {
			n++
		}
	}
	return n, nil
}

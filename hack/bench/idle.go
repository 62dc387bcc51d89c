package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// checkApp labels the pods of the idle workload's check.
const checkApp = "check"

// activity is what a scheduler has done so far.
type activity struct {
	writes, reads float64
	cpu           time.Duration
}

// bringToRest places a backlog and turns it Ready, and returns the scheduler once that has nothing left to do.
func (f *fixture) bringToRest(ctx context.Context, e entrant) (*cluster.Scheduler, error) {
	scheduler, err := f.standBy(ctx, e)
	if err != nil {
		return nil, err
	}
	if _, err := f.drain(ctx, e, scheduler); err != nil {
		return nil, err
	}
	// On one node, a check would keep every budget waiting for a minute.
	for node := range 2 {
		check := cluster.Workload{Name: fmt.Sprint(checkApp, node), Labels: map[string]string{cluster.LabelApp: checkApp}}.Pod()
		check.Spec.NodeName = nodeName(node)
		if _, err := f.Client.CoreV1().Pods(namespace).Create(ctx, check, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	if err := f.turnReady(ctx, namespace); err != nil {
		return nil, err
	}
	_, err = f.awaitQuiet(ctx, scheduler)
	return scheduler, err
}

// awaitQuiet returns a scheduler's activity, once that has stood still for longer than a status lags.
func (f *fixture) awaitQuiet(ctx context.Context, scheduler *cluster.Scheduler) (activity, error) {
	var a activity
	_, err := waitSteady(ctx, 2*time.Second, 0, func() (_ float64, err error) {
		a, err = f.activity(ctx, scheduler)
		return a.writes, err
	})
	return a, err
}

// watchIdle only sends heartbeats. It reports totals, because a median would hide a rare write.
func (b *bench) watchIdle(ctx context.Context, w workload) error {
	scheduler, err := b.bringToRest(ctx, w.entrants[0])
	if err != nil {
		return err
	}
	defer scheduler.Kill()
	recomputedBefore, err := recomputations(ctx, scheduler)
	if err != nil {
		return err
	}
	before, err := b.activity(ctx, scheduler)
	if err != nil {
		return err
	}
	if before.reads == 0 {
		return errors.New("no read was counted while the pods were placed, so the count cannot show idleness")
	}

	for round := range b.rounds {
		b.progress.Printf("%s, round %d", w.name, round+1)
		end := time.After(b.idleFor)
		if err := b.heartbeat(ctx); err != nil {
			return err
		}
		select {
		case <-end:
		case <-ctx.Done():
		}
	}
	after, err := b.activity(ctx, scheduler)
	if err != nil {
		return err
	}
	recomputed, err := recomputations(ctx, scheduler)
	if err != nil {
		return err
	}
	printIdle(b.out, w, b.options, activity{after.writes - before.writes, after.reads - before.reads, after.cpu - before.cpu}, recomputed-recomputedBefore)
	return nil
}

func (f *fixture) activity(ctx context.Context, scheduler *cluster.Scheduler) (activity, error) {
	requests, requestsErr := f.requests(ctx)
	cpu, cpuErr := cpuTime(scheduler.PID())
	// The heartbeats are this command's, and the scheduler may not write nodes.
	return activity{
		writes: requests.writesApartFrom("leases", "nodes"), cpu: cpu,
		reads: requests.readsOf("pods", "persistentvolumeclaims", "statefulsets", "poddisruptionbudgets", v1alpha1.Resource().Resource),
	}, errors.Join(requestsErr, cpuErr)
}

func recomputations(ctx context.Context, scheduler *cluster.Scheduler) (float64, error) {
	const counter = "bulkhead_policy_recomputations_total"
	metrics, err := scheduler.Metrics(ctx)
	n, _ := metrics.Sum(counter)
	if err == nil && n == 0 {
		return 0, fmt.Errorf("%s counted nothing while the pods were placed, so it cannot show idleness", counter)
	}
	return n, err
}

func (f *fixture) turnReady(ctx context.Context, namespace string) error {
	pods, err := f.Pods(ctx, namespace)
	if err != nil {
		return err
	}
	names := pods.Names()
	return inParallel(ctx, len(names), func(ctx context.Context, i int) error { return f.setReady(ctx, namespace, names[i], true) })
}

func (f *fixture) setReady(ctx context.Context, namespace, name string, ready bool) error {
	return cluster.EditStatus(ctx, f.Client.CoreV1().Pods(namespace), name, func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodRunning
		cluster.SetReadyCondition(pod, ready)
	})
}

// heartbeat has every node report its unchanged status.
func (f *fixture) heartbeat(ctx context.Context) error {
	return inParallel(ctx, f.nodes, func(ctx context.Context, i int) error {
		return cluster.EditStatus(ctx, f.Client.CoreV1().Nodes(), nodeName(i), func(node *corev1.Node) {
			node.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
		})
	})
}

package main

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"bulkhead.dev/bulkhead/test/cluster"
)

// standBy loads an entrant's backlog and starts its scheduler behind a held
// Lease. It returns once the caches are full, so that start-up is not measured.
func (f *fixture) standBy(ctx context.Context, e entrant) (*cluster.Scheduler, error) {
	if err := f.unload(ctx, namespace); err != nil {
		return nil, err
	}
	if err := f.load(ctx, namespace, e.backlog, e.profile.schedulerName()); err != nil {
		return nil, err
	}
	return f.startBehindLease(ctx, e)
}

func (f *fixture) startBehindLease(ctx context.Context, e entrant) (*cluster.Scheduler, error) {
	if err := f.holdLease(ctx, e.profile); err != nil {
		return nil, err
	}
	options, err := e.options()
	if err != nil {
		return nil, err
	}
	options.Flags = []string{"--leader-elect-retry-period=500ms"}
	scheduler, err := f.StartScheduler(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := scheduler.WaitReady(ctx); err != nil {
		return nil, err
	}
	_, err = waitSteady(ctx, 500*time.Millisecond, 0.02, func() (float64, error) {
		cpu, err := cpuTime(scheduler.PID())
		return cpu.Seconds(), err
	})
	return scheduler, err
}

func (f *fixture) holdLease(ctx context.Context, p profile) error {
	leases := f.Client.CoordinationV1().Leases(p.lease().Namespace)
	if err := leases.Delete(ctx, p.lease().Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	_, err := leases.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: p.lease().Name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("bench"), LeaseDurationSeconds: new(int32(3600))},
	}, metav1.CreateOptions{})
	return err
}

// releaseLease returns the time at which the scheduler took the Lease over.
func (f *fixture) releaseLease(ctx context.Context, p profile) (acquired time.Time, err error) {
	leases := f.Client.CoordinationV1().Leases(p.lease().Namespace)
	if err := leases.Delete(ctx, p.lease().Name, metav1.DeleteOptions{}); err != nil {
		return acquired, err
	}
	err = cluster.Poll(ctx, cluster.Patience, func(ctx context.Context) error {
		lease, err := leases.Get(ctx, p.lease().Name, metav1.GetOptions{})
		if err == nil {
			acquired = lease.Spec.AcquireTime.Time
		}
		return err
	})
	return acquired, err
}

// drain lets a scheduler that stands by lead, measures it, and checks its
// placement. The time runs from taking the Lease to the last bind. CPU and
// writes run on until the writes stop, so that deferred work counts.
func (f *fixture) drain(ctx context.Context, e entrant, scheduler *cluster.Scheduler) (result, error) {
	countWrites := func() (float64, error) {
		requests, err := f.requests(ctx)
		return requests.writesApartFrom("events", "leases"), err
	}
	writesBefore, err := countWrites()
	if err != nil {
		return nil, err
	}
	cpuBefore, err := cpuTime(scheduler.PID())
	if err != nil {
		return nil, err
	}
	elapsed, err := f.timeBinds(ctx, e)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, scheduler.LogTail(20))
	}
	// A large policy's last status can follow the last bind by two seconds.
	writes, err := waitSteady(ctx, 3*time.Second, 0, countWrites)
	if err != nil {
		return nil, err
	}
	cpu, err := cpuTime(scheduler.PID())
	if err != nil {
		return nil, err
	}
	memory, err := peakMiB(scheduler.PID())
	if err != nil {
		return nil, err
	}
	pods, err := f.Pods(ctx, namespace)
	if err != nil {
		return nil, err
	}
	n := float64(e.backlog.pods())
	return result{
		podsPerSecond: n / elapsed.Seconds(),
		cpuPerPod:     (cpu - cpuBefore).Seconds() * 1000 / n,
		writesPerPod:  (writes - writesBefore) / n,
		peakMemory:    memory,
	}, e.backlog.check(pods, f.zones)
}

func (f *fixture) timeBinds(ctx context.Context, e entrant) (time.Duration, error) {
	pods := f.Client.CoreV1().Pods(namespace)
	const bound = "spec.nodeName!="
	list, err := pods.List(ctx, metav1.ListOptions{FieldSelector: bound})
	if err != nil {
		return 0, err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = bound
			return pods.Watch(ctx, options)
		},
	})
	if err != nil {
		return 0, err
	}
	defer watcher.Stop()

	start, err := f.releaseLease(ctx, e.profile)
	if err != nil {
		return 0, err
	}
	for left := e.backlog.pods(); left > 0; {
		select {
		case event, open := <-watcher.ResultChan():
			if !open {
				return 0, fmt.Errorf("the watch ended with %d pods unbound", left)
			}
			if event.Type == watch.Added {
				left--
			}
		case <-time.After(cluster.Patience):
			return 0, fmt.Errorf("the scheduler has stalled with %d pods unbound", left)
		}
	}
	return time.Since(start), nil
}

package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"bulkhead.dev/bulkhead/test/cluster"
)

// measureRolls has Bulkhead upgrade each entrant's StatefulSet once in each round.
func (b *bench) measureRolls(ctx context.Context, w workload) error {
	c, scheduler, err := startLiveCluster(ctx)
	if err != nil {
		return err
	}
	defer c.Stop()
	live, runs := &fixture{Cluster: c}, map[string]results{}
	for i, e := range w.entrants {
		u, namespace := upgrade{replicas: e.backlog.replicas, roller: byBulkhead, startUp: b.startUp}, upgradeNamespace(i, 0)
		if err := u.deploy(ctx, c, namespace); err != nil {
			return fmt.Errorf("deploying %d pods: %w", u.replicas, err)
		}
		if _, err := live.awaitQuiet(ctx, scheduler); err != nil {
			return err
		}
		for round := range b.rounds {
			r, err := u.measureCPU(ctx, live, scheduler, namespace)
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			b.progress.Printf("%s, round %d: %s: %v", w.name, round+1, e.name, r)
			runs[e.name] = append(runs[e.name], r)
		}
		if b.profileDir != "" && i == 0 {
			length := time.Duration(math.Ceil(runs[e.name].median(upgradeSeconds))) * time.Second
			err := b.saveProfiles(ctx, c, scheduler, length, filepath.Join(b.profileDir, w.name), func() error {
				_, err := u.run(ctx, c, namespace)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	printFigures(b.out, w, runs, cpuPerPod, upgradeSeconds)
	return nil
}

func (u upgrade) measureCPU(ctx context.Context, f *fixture, scheduler *cluster.Scheduler, namespace string) (r result, err error) {
	cpu, err := f.cpuOf(ctx, scheduler, func() (err error) {
		r, err = u.run(ctx, f.Cluster, namespace)
		return err
	})
	if err != nil {
		return nil, err
	}
	r[cpuPerPod] = cpu / float64(u.replicas)
	return r, nil
}

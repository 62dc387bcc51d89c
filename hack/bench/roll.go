package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"
)

// measureRolls has Bulkhead upgrade each entrant's StatefulSet once in each round.
func (b *bench) measureRolls(ctx context.Context, w workload) error {
	runs := map[string]results{}
	for i, e := range w.entrants {
		rs, err := b.rollsOf(ctx, e, fmt.Sprint(w.name, "-", i+1))
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		b.progress.Printf("%s: %s: %v", w.name, e.name, rs)
		runs[e.name] = rs
	}
	printFigures(b.out, w, runs, cpuPerPod, upgradeSeconds)
	return nil
}

// rollsOf has a cluster of its own, so that no other entrant's pods cost anything.
func (b *bench) rollsOf(ctx context.Context, e entrant, profile string) (rs results, err error) {
	c, scheduler, err := startLiveCluster(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Stop()
	live, u := &fixture{Cluster: c}, upgrade{replicas: e.backlog.replicas, roller: byBulkhead, startUp: b.startUp}
	if _, err := live.cpuOf(ctx, scheduler, func() error { return u.deploy(ctx, c, namespace) }); err != nil {
		return nil, fmt.Errorf("deploying %d pods: %w", u.replicas, err)
	}
	var r result
	roll := func() (err error) {
		r, err = u.run(ctx, c, namespace)
		return err
	}
	for range b.rounds {
		cpu, err := live.cpuOf(ctx, scheduler, roll)
		if err != nil {
			return nil, err
		}
		r[cpuPerPod] = cpu / float64(u.replicas)
		rs = append(rs, r)
	}
	if b.profileDir == "" {
		return rs, nil
	}
	length := time.Duration(math.Ceil(rs.median(upgradeSeconds))) * time.Second
	return rs, b.saveProfiles(ctx, c, scheduler, length, filepath.Join(b.profileDir, profile), roll)
}

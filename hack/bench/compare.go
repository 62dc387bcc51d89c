package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"time"

	"bulkhead.dev/bulkhead/test/cluster"
)

type bench struct {
	*fixture
	options
	out      io.Writer
	progress *log.Logger
	// hasNeighbourTable is true once the table that the tenants share has its header.
	hasNeighbourTable bool
}

// compare has the entrants take turns, so that a slow spell falls on them all.
func (b *bench) compare(ctx context.Context, w workload) error {
	runs := map[string]results{}
	for round := range b.rounds {
		for _, e := range w.entrants {
			r, err := b.measure(ctx, e)
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			b.progress.Printf("%s, round %d: %s: %s", w.name, round+1, e.name, r)
			runs[e.name] = append(runs[e.name], r)
		}
	}
	printFigures(b.out, w, runs, podsPerSecond, cpuPerPod, writesPerPod, peakMemory)
	for i, e := range w.entrants {
		if b.profileDir != "" && e.profile == bulkhead {
			if err := b.profileDrain(ctx, e, runs[e.name].median(podsPerSecond), fmt.Sprint(w.name, "-", i+1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) profileDrain(ctx context.Context, e entrant, rate float64, name string) error {
	// A profile's length is fixed in advance. The extra second is for taking the Lease.
	seconds := 1 + math.Ceil(float64(e.backlog.pods())/rate)
	scheduler, err := b.standBy(ctx, e)
	if err != nil {
		return err
	}
	defer scheduler.Kill()
	return b.saveProfiles(ctx, b.Cluster, scheduler, time.Duration(seconds)*time.Second, filepath.Join(b.profileDir, name), func() error {
		_, err := b.drain(ctx, e, scheduler)
		return err
	})
}

func (b *bench) measure(ctx context.Context, e entrant) (result, error) {
	scheduler, err := b.standBy(ctx, e)
	if err != nil {
		return nil, err
	}
	defer scheduler.Kill()
	return b.drain(ctx, e, scheduler)
}

// saveProfiles writes the scheduler's and the API server's CPU profiles of one
// run, and the scheduler's heap halfway through it.
func (b *bench) saveProfiles(ctx context.Context, c *cluster.Cluster, scheduler *cluster.Scheduler, length time.Duration, prefix string, run func() error) error {
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return err
	}
	b.progress.Printf("profiling into %s*.pprof", prefix)
	save := func(suffix, path string, get func(context.Context, string) ([]byte, error)) error {
		profile, err := get(ctx, path)
		if err != nil {
			return err
		}
		return os.WriteFile(prefix+suffix+".pprof", profile, 0o644)
	}
	cpu, saved := fmt.Sprint("/debug/pprof/profile?seconds=", length.Seconds()), make(chan error)
	go func() { saved <- save("", cpu, scheduler.Get) }()
	go func() { saved <- save("-apiserver", cpu, c.Get) }()
	time.AfterFunc(length/2, func() { saved <- save("-heap", "/debug/pprof/heap", scheduler.Get) })
	return errors.Join(run(), <-saved, <-saved, <-saved)
}

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"bulkhead.dev/bulkhead/test/cluster"
)

// cpuTime returns a process's user and system time so far.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// See proc_pid_stat(5). Linux reports these in hundredths of a second.
	var user, system int64
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))
	_, err = fmt.Sscan(fields[12]+" "+fields[13], &user, &system)
	return time.Duration(user+system) * 10 * time.Millisecond, err
}

// peakMiB returns the most memory that a process has had resident.
func peakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kiB float64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kiB)
	return kiB / 1024, err
}

// requests returns the API server's counts of requests, failed ones included, as
// metrics. A counting proxy would take CPU from the schedulers.
func (f *fixture) requests(ctx context.Context) (requestCounts, error) {
	scrape, err := f.Get(ctx, "/metrics")
	return requestCounts(scrape), err
}

type requestCounts cluster.Metrics

func (r requestCounts) readsOf(resources ...string) float64 {
	return r.sum([]string{"GET", "LIST"}, resources)
}

// writesTo adds up the writes to some resources, or to all if it is given none.
func (r requestCounts) writesTo(resources ...string) float64 {
	return r.sum([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, resources)
}

// writesApartFrom adds up the writes to all other resources. Reviews store nothing,
// and come from this command's own requests to a scheduler.
func (r requestCounts) writesApartFrom(resources ...string) float64 {
	return r.writesTo() - r.writesTo(append(resources, "tokenreviews", "subjectaccessreviews")...)
}

func (r requestCounts) sum(verbs, resources []string) (total float64) {
	add := func(labels ...string) {
		n, _ := cluster.Metrics(r).Sum("apiserver_request_total", labels...)
		total += n
	}
	for _, verb := range verbs {
		if len(resources) == 0 {
			add(fmt.Sprintf("verb=%q", verb))
		}
		for _, resource := range resources {
			add(fmt.Sprintf("verb=%q", verb), fmt.Sprintf("resource=%q", resource))
		}
	}
	return total
}

// waitSteady waits until a reading moves by no more than slack over an interval,
// and returns it.
func waitSteady(ctx context.Context, interval time.Duration, slack float64, read func() (float64, error)) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	last, err := read()
	for err == nil {
		select {
		case <-ctx.Done():
			return 0, fmt.Errorf("the scheduler is still busy: %w", ctx.Err())
		case <-time.After(interval):
		}
		before := last
		if last, err = read(); err == nil && last-before <= slack {
			return last, nil
		}
	}
	return 0, err
}

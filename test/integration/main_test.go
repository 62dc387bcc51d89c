// Package integration proves Bulkhead's promises with the real scheduler
// binary, running as the shipped account at the shipped rate limit, on a real
// control plane.
package integration

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/manifests"
	"bulkhead.dev/bulkhead/test/cluster"
)

// The shared scheduler's profiles, beside the built-in one.
const (
	minimalProfile    = "minimal"
	defaultingProfile = "defaulting"
	stockProfile      = "stock"
	requiringProfile  = "requiring"
)

// moreProfiles continues the built-in configuration's last list.
const moreProfiles = `
  - name: IsolationGroups
    args: {allowedTolerationKeys: [dedicated]}
- schedulerName: minimal
  plugins:
    multiPoint:
      enabled: [{name: IsolationGroups}, {name: SeedMarker}]
- schedulerName: defaulting
  plugins:
    multiPoint:
      enabled: [{name: SeedMarker}, {name: IsolationGroups}]
  pluginConfig:
  - name: IsolationGroups
    args:
      defaultPolicy: {seeds: {mode: AtBind}}
- schedulerName: requiring
  plugins:
    multiPoint:
      enabled: [{name: IsolationGroups}]
  pluginConfig: [{name: IsolationGroups, args: {requirePolicy: true}}]
- schedulerName: stock
`

// timerSpeedup shortens a budget's cooling, a canary's watch and the time to fail to 6 seconds, and the other timers to 3.
const timerSpeedup = 10

// shared is the control plane and the scheduler that all tests use.
var shared struct {
	*cluster.Cluster
	proxy     *cluster.Proxy
	scheduler *cluster.Scheduler
}

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	// These tests mostly wait, so the number of cores is too low a default.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return 0, err
	}
	ctx := context.Background()
	if shared.Cluster, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return 0, err
	}
	defer shared.Stop()
	if shared.proxy, err = shared.StartProxy(); err != nil {
		return 0, err
	}
	if shared.scheduler, err = startScheduler(ctx, shared.Cluster, shared.proxy); err != nil {
		return 0, err
	}
	if code = m.Run(); code != 0 {
		fmt.Fprintln(os.Stderr, "the end of the scheduler's log:\n"+shared.scheduler.LogTail(40))
	}
	return code, nil
}

func startScheduler(ctx context.Context, c *cluster.Cluster, proxy *cluster.Proxy, flags ...string) (*cluster.Scheduler, error) {
	config := strings.TrimRight(string(manifests.SchedulerConfig()), "\n") + moreProfiles
	flags = slices.Insert(flags, 0, fmt.Sprint("--unsafe-timer-speedup=", timerSpeedup))
	scheduler, err := c.StartScheduler(ctx, cluster.SchedulerOptions{Config: config, Proxy: proxy, Flags: flags})
	if err != nil {
		return nil, err
	}
	return scheduler, scheduler.WaitReady(ctx)
}

// env is one test's namespace and nodes.
type env struct {
	*cluster.Env
	t testing.TB
	// history returns every version of the namespace's pods so far.
	history func() []podVersion
}

// parallel starts a test that runs beside others, under the shared scheduler.
func parallel(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	return newEnv(t, shared.Cluster)
}

// alone starts a test that has the cluster to itself, with no scheduler.
func alone(t *testing.T) *env {
	t.Helper()
	shared.scheduler.Stop()
	t.Cleanup(func() {
		scheduler, err := startScheduler(context.WithoutCancel(t.Context()), shared.Cluster, shared.proxy)
		if err != nil {
			t.Fatal(err)
		}
		shared.scheduler = scheduler
	})
	return newEnv(t, shared.Cluster)
}

// apart starts a test on a control plane of its own, with no scheduler.
func apart(t *testing.T, apiServerFlags ...string) *env {
	t.Helper()
	return apartWith(t, cluster.Options{APIServerFlags: apiServerFlags})
}

func apartWith(t *testing.T, options cluster.Options) *env {
	t.Helper()
	c, err := cluster.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return newEnv(t, c)
}

func newEnv(t testing.TB, c *cluster.Cluster) *env {
	t.Helper()
	e := &env{Env: c.NewEnv(t), t: t}
	e.history = e.RecordPods()
	return e
}

// replica is a scheduler that one test owns, behind a proxy of its own.
type replica struct {
	*cluster.Scheduler
	proxy *cluster.Proxy
}

// startReplica starts a scheduler for a test that has none. It takes no Lease,
// so it outlives a restart of the API server.
func (e *env) startReplica() replica {
	e.t.Helper()
	return e.startWith("--leader-elect=false")
}

// startCandidate starts a scheduler that competes for a short Lease.
func (e *env) startCandidate() replica {
	e.t.Helper()
	return e.startWith("--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s", "--leader-elect-retry-period=500ms")
}

func (e *env) startWith(flags ...string) replica {
	e.t.Helper()
	proxy, err := e.Cluster.StartProxy()
	e.Must(err)
	scheduler, err := startScheduler(e.t.Context(), e.Cluster, proxy, flags...)
	e.Must(err)
	e.t.Cleanup(scheduler.Stop)
	return replica{Scheduler: scheduler, proxy: proxy}
}

func (e *env) startLeader() replica {
	e.t.Helper()
	leader := e.startCandidate()
	e.Eventually(func() error {
		leads, err := leader.Leads(e.t.Context())
		if err != nil {
			return err
		}
		return same("leading", leads, true)
	})
	return leader
}

// startPair starts a leader and its standby.
func (e *env) startPair() (leader, standby replica) {
	e.t.Helper()
	return e.startLeader(), e.startCandidate()
}

// inject puts a fault between a scheduler and the test's namespace.
func (e *env) inject(proxy *cluster.Proxy, rule cluster.Rule) *cluster.Fault {
	rule.Namespace = e.Namespace
	fault := proxy.Inject(rule)
	e.t.Cleanup(fault.Release)
	return fault
}

func (e *env) waitHits(fault *cluster.Fault, n int) {
	e.t.Helper()
	e.Eventually(func() error { return same("requests that met the fault", min(fault.Hits(), n), n) })
}

package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// EnvScheduler names a variable that may hold the path of another build of Bulkhead's scheduler, to run in place of this tree's.
const EnvScheduler = "BULKHEAD_SCHEDULER"

// SchedulerOptions vary a scheduler. The zero value is cmd/bulkhead-scheduler
// with its built-in profile, running as the account that the manifests ship.
type SchedulerOptions struct {
	// Config is the text of a file for --config. With Stock or QPS it must
	// have no clientConnection, because one is appended.
	Config string
	// Flags come last, and so override the ones that StartScheduler sets.
	Flags []string
	// QPS replaces the client's rate limit.
	QPS int
	// Race builds the scheduler with the race detector.
	Race bool
	// Proxy carries the scheduler's API requests, if it is set.
	Proxy *Proxy
	// Stock runs upstream's kube-scheduler, as system:kube-scheduler.
	Stock bool
}

// Scheduler is a scheduler process.
type Scheduler struct {
	*Process
	url    string
	client *http.Client
}

// StartScheduler builds and starts a scheduler, and does not wait for it to be
// ready. [Cluster.Stop] ends it, if nothing has before.
func (c *Cluster) StartScheduler(ctx context.Context, options SchedulerOptions) (*Scheduler, error) {
	pkg, user, leaseNamespace := "./cmd/bulkhead-scheduler", SchedulerUser, SchedulerNamespace
	if options.Stock {
		// Not part of the control plane's binary, whose size would count
		// against the stock scheduler in the benchmark.
		pkg, user, leaseNamespace = "k8s.io/kubernetes/cmd/kube-scheduler", "system:kube-scheduler", "kube-system"
	}
	binary, err := os.Getenv(EnvScheduler), error(nil)
	if binary == "" || options.Stock {
		if binary, err = c.builder.build(ctx, target{pkg: pkg, race: options.Race}); err != nil {
			return nil, err
		}
	}
	config := c.ConfigFor(user)
	if options.Proxy != nil {
		config.Host = options.Proxy.URL()
	}
	kubeconfig, err := c.WriteKubeconfig(config)
	if err != nil {
		return nil, err
	}
	configFlags, err := c.schedulerConfigFlags(options, kubeconfig)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	process, err := c.run(path.Base(pkg), binary, slices.Concat(c.credentials.servingFlags(port), []string{
		"--kubeconfig=" + kubeconfig,
		"--authentication-kubeconfig=" + kubeconfig,
		// The API server publishes no client CA, and the search would fill the log.
		"--authentication-skip-lookup",
		"--authorization-kubeconfig=" + kubeconfig,
		"--leader-elect-resource-namespace=" + leaseNamespace,
	}, configFlags, options.Flags)...)
	if err != nil {
		return nil, err
	}
	return &Scheduler{Process: process, url: "https://" + loopback + ":" + port, client: c.httpClient}, nil
}

func (c *Cluster) schedulerConfigFlags(options SchedulerOptions, kubeconfig string) ([]string, error) {
	qps := options.QPS
	if options.Config == "" {
		if qps == 0 {
			return nil, nil
		}
		return []string{fmt.Sprint("--kube-api-qps=", qps), fmt.Sprint("--kube-api-burst=", 2*qps)}, nil
	}
	text := options.Config
	// Beside --config, upstream ignores the flags for these. A limit of 0 is the default one.
	if options.Stock || qps != 0 {
		text += fmt.Sprintf("\nclientConnection: {kubeconfig: %q, qps: %d, burst: %d}\n", kubeconfig, qps, 2*qps)
	}
	file, err := c.writeFile("scheduler-*.yaml", []byte(text))
	return []string{"--config=" + file}, err
}

// WaitReady waits for /readyz, which a standby passes too. If the scheduler
// ends first, the error holds the end of its log.
func (s *Scheduler) WaitReady(ctx context.Context) error {
	return s.waitHealthy(ctx, s.client, s.url+"/readyz")
}

// Get fetches a path, such as /debug/pprof/heap, from the scheduler's port.
func (s *Scheduler) Get(ctx context.Context, path string) ([]byte, error) {
	return httpGet(ctx, s.client, s.url+path)
}

// Metrics scrapes the scheduler.
func (s *Scheduler) Metrics(ctx context.Context) (Metrics, error) {
	text, err := s.Get(ctx, "/metrics")
	return Metrics(text), err
}

// Leads reports whether the scheduler holds its Lease.
func (s *Scheduler) Leads(ctx context.Context) (bool, error) {
	metrics, err := s.Metrics(ctx)
	leading, _ := metrics.Sum("leader_election_master_status")
	return leading > 0, err
}

// Metrics is a scrape in Prometheus's text format.
type Metrics string

// Sum adds up the series of a metric that have all of the labels, each given
// as `key="value"`, and reports whether there were any.
func (m Metrics) Sum(name string, labels ...string) (sum float64, found bool) {
	for line := range strings.Lines(string(m)) {
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") {
			continue
		}
		lacks := func(label string) bool {
			return !strings.Contains(line, "{"+label) && !strings.Contains(line, ","+label)
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err == nil && !slices.ContainsFunc(labels, lacks) {
			sum, found = sum+value, true
		}
	}
	return sum, found
}

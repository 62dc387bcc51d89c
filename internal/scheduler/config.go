package scheduler

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"

	"bulkhead.dev/bulkhead/manifests"
)

const leaseName = "bulkhead"

// loadConfig returns the user's configuration or the built-in one, with the
// flags applied that upstream ignores beside a file. It applies no defaults,
// because they depend on the emulated version.
func loadConfig(opts *options.Options) (*configv1.KubeSchedulerConfiguration, error) {
	data := manifests.SchedulerConfig()
	if opts.ConfigFile != "" {
		var err error
		if data, err = os.ReadFile(opts.ConfigFile); err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
	}
	decoded, kind, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("--config %s: %w", opts.ConfigFile, err)
	}
	config, ok := decoded.(*configv1.KubeSchedulerConfiguration)
	if !ok {
		return nil, fmt.Errorf("--config %s: kind is %s, want KubeSchedulerConfiguration", opts.ConfigFile, kind.Kind)
	}

	flags, given := opts.Flags.FlagSet("deprecated"), opts.Deprecated
	for name, apply := range map[string]func(){
		"kubeconfig":            func() { config.ClientConnection.Kubeconfig = given.Kubeconfig },
		"kube-api-content-type": func() { config.ClientConnection.ContentType = given.ContentType },
		"kube-api-qps":          func() { config.ClientConnection.QPS = given.QPS },
		"kube-api-burst":        func() { config.ClientConnection.Burst = given.Burst },
		"profiling":             func() { config.EnableProfiling = &given.EnableProfiling },
		"contention-profiling":  func() { config.EnableContentionProfiling = &given.EnableContentionProfiling },
	} {
		if flags.Changed(name) {
			apply()
		}
	}

	// Upstream's default is kube-scheduler's Lease, and winning that would
	// stop the cluster's own scheduler.
	replacesDefault := len(config.Profiles) == 0 || slices.ContainsFunc(config.Profiles, func(p configv1.KubeSchedulerProfile) bool {
		return p.SchedulerName == nil || *p.SchedulerName == corev1.DefaultSchedulerName
	})
	if config.LeaderElection.ResourceName == "" && !replacesDefault {
		config.LeaderElection.ResourceName = leaseName
	}
	return config, nil
}

// offerConfig has app.Setup read the configuration. Setup takes only a path,
// and the image has no writable directory, so the path is a pipe's.
func offerConfig(opts *options.Options, config *configv1.KubeSchedulerConfiguration) (release func(), err error) {
	data, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		// If this fails, so does the read.
		_, _ = writer.Write(data)
		_ = writer.Close()
	}()
	named := opts.ConfigFile
	opts.ConfigFile = fmt.Sprintf("/dev/fd/%d", reader.Fd())
	return func() {
		opts.ConfigFile = named
		_ = reader.Close()
	}, nil
}

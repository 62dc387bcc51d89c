// Package plugins adds Bulkhead to a scheduler binary. Pass Register to
// app.Setup, then call Attach and GuardLease before app.Run.
package plugins

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/legacyregistry"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/controller"
	"bulkhead.dev/bulkhead/internal/core"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/leadership"
	"bulkhead.dev/bulkhead/internal/startup"
	"bulkhead.dev/bulkhead/pkg/plugins/fairsort"
	"bulkhead.dev/bulkhead/pkg/plugins/isolationgroups"
	"bulkhead.dev/bulkhead/pkg/plugins/seedmarker"
)

// Plugins is one scheduler's IsolationGroups, SeedMarker and FairSort, over all
// of its profiles, with the index and the controller that they share.
type Plugins struct {
	// controller is nil until a profile uses IsolationGroups or SeedMarker.
	controller *controller.Controller
	// placers holds IsolationGroups by profile.
	placers map[string]*isolationgroups.Plugin
	// sorter is nil unless the profiles use FairSort.
	sorter *fairsort.Plugin
	fence  *leadership.Fence

	// TimerSpeedup has the waits of drains and rollouts pass so many times faster. It
	// is for tests: above 1, evictions can take two groups down. Set it before app.Setup.
	TimerSpeedup int
}

// New returns the plugins for one scheduler.
func New() *Plugins {
	return &Plugins{placers: map[string]*isolationgroups.Plugin{}, fence: leadership.NewFence()}
}

// Register adds the factories to a registry. It is an app.Option.
func (p *Plugins) Register(registry frameworkruntime.Registry) error {
	return errors.Join(
		registry.Register(isolationgroups.Name, p.newIsolationGroups),
		registry.Register(seedmarker.Name, p.newSeedMarker),
		registry.Register(fairsort.Name, p.newFairSort),
	)
}

func (p *Plugins) newIsolationGroups(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	if err := p.build(ctx, handle); err != nil {
		return nil, err
	}
	plugin, err := isolationgroups.New(ctx, args, handle, p.controller.Core)
	if err != nil {
		return nil, err
	}
	p.placers[handle.ProfileName()] = plugin
	return plugin, nil
}

func (p *Plugins) newSeedMarker(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	if err := p.build(ctx, handle); err != nil {
		return nil, err
	}
	return seedmarker.New(args, p.controller.Reporter.SeedChanged)
}

// build makes the shared parts, once. Each client has a rate limit of its own.
func (p *Plugins) build(ctx context.Context, handle fwk.Handle) error {
	if p.controller != nil {
		return nil
	}
	config := rest.AddUserAgent(rest.CopyConfig(handle.KubeConfig()), "controller")
	config.Wrap(p.fence.Wrap)
	client, clientErr := kubernetes.NewForConfig(config)
	passClient, passErr := kubernetes.NewForConfig(config)
	policies, policiesErr := dynamic.NewForConfig(config)
	versions, versionsErr := metadata.NewForConfig(config)
	if err := errors.Join(clientErr, passErr, policiesErr, versionsErr); err != nil {
		return fmt.Errorf("making API clients: %w", err)
	}
	if err := preflight(ctx, client, versions); err != nil {
		return err
	}
	server, err := startup.ServerVersion(ctx, client.DiscoveryClient)
	if err != nil {
		return err
	}
	warnOfOlderCRD(ctx, client)
	shared, err := core.New(core.Config{
		Informers: handle.SharedInformerFactory(), Dynamic: policies, Metadata: versions, Clock: clock.RealClock{},
		Speedup: facts.Speedup(p.TimerSpeedup),
	})
	if err != nil {
		return fmt.Errorf("watching the cluster: %w", err)
	}
	shared.Attempts.HeedVersion(server)
	reporter, err := controller.NewReporter(handle.EventRecorder(), legacyregistry.Registerer(), shared.Index)
	if err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	p.controller = &controller.Controller{Core: shared, Client: client, PassClient: passClient, Reporter: reporter}
	return nil
}

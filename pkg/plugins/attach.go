package plugins

import (
	"context"
	"fmt"
	"slices"
	"time"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"bulkhead.dev/bulkhead/internal/binding"
	"bulkhead.dev/bulkhead/pkg/plugins/isolationgroups"
	"bulkhead.dev/bulkhead/pkg/plugins/seedmarker"
)

// Attach checks the scheduler's profiles, and has the controller run while the
// scheduler leads, until the context ends. Without it no member is placed.
func (p *Plugins) Attach(ctx context.Context, sched *scheduler.Scheduler) error {
	if (p.controller != nil || p.sorter != nil) && utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload) {
		return fmt.Errorf("turn the feature gate %s off: its trial reservations would fix members' groups", features.GenericWorkload)
	}
	if p.sorter != nil {
		attachFairSort(sched, p.sorter)
	}
	if p.controller == nil {
		return nil
	}
	extenderBinds := slices.ContainsFunc(sched.Extenders, fwk.Extender.IsBinder)
	for name, profile := range sched.Profiles {
		enabled := profile.ListPlugins()
		placer := p.placers[name]
		if err := checkProfile(enabled, placer != nil); err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		if placer != nil {
			placer.Attach(!extenderBinds && enabled.Bind.Enabled[0].Name == isolationgroups.Name)
		}
	}
	p.controller.Index.StandBy()
	reportFailures(sched, p.controller.Attempts)
	p.controller.Activate = sched.SchedulingQueue.Activate
	leading := &leadingQueue{SchedulingQueue: sched.SchedulingQueue, controller: p.controller}
	leading.ctx, leading.stop = context.WithCancel(ctx)
	p.fence.BeforeRelease(leading.stepDown)
	sched.SchedulingQueue = leading
	return nil
}

// reportFailures tells of every attempt that fails. No extension point hears of
// them all: a stock plugin can refuse a pod before any of ours has seen it.
func reportFailures(sched *scheduler.Scheduler, attempts *binding.Attempts) {
	next := sched.FailureHandler
	sched.FailureHandler = func(ctx context.Context, profile framework.Framework, pod *framework.QueuedPodInfo,
		status *fwk.Status, nominating *fwk.NominatingInfo, start time.Time) {
		attempts.Failed(pod.Pod)
		next(ctx, profile, pod, status, nominating, start)
	}
}

// checkProfile refuses a profile that would keep only part of a promise.
func checkProfile(enabled *config.Plugins, places bool) error {
	has := func(set config.PluginSet, name string) bool {
		return slices.ContainsFunc(set.Enabled, func(p config.Plugin) bool { return p.Name == name })
	}
	reserves, marks := has(enabled.Reserve, seedmarker.Name), has(enabled.PreBind, seedmarker.Name)
	switch {
	case (reserves || marks) && !places:
		return fmt.Errorf("%s needs %s: add it under plugins.multiPoint.enabled", seedmarker.Name, isolationgroups.Name)
	case reserves != marks:
		return fmt.Errorf("%s must run at both reserve and preBind: list it under plugins.multiPoint.enabled", seedmarker.Name)
	}
	for _, set := range []config.PluginSet{enabled.PreFilter, enabled.Filter, enabled.Reserve, enabled.PreBind} {
		if places && !has(set, isolationgroups.Name) {
			return fmt.Errorf("%s must run at preFilter, filter, reserve and preBind: list it under plugins.multiPoint.enabled", isolationgroups.Name)
		}
	}
	return nil
}

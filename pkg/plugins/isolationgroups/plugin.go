// Package isolationgroups is the scheduler plugin that places each member in
// its group. Build it through package plugins.
package isolationgroups

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"bulkhead.dev/bulkhead/internal/binding"
	"bulkhead.dev/bulkhead/internal/core"
)

// Name is the plugin's name in a profile.
const Name = "IsolationGroups"

// Plugin is IsolationGroups for one profile.
type Plugin struct {
	handle fwk.Handle
	core   *core.Core
	// binder has no client until Attach.
	binder        binding.Binder
	requirePolicy bool
}

// multiPoint skips an interface that is not met, in silence.
var (
	_ fwk.PreFilterPlugin     = (*Plugin)(nil)
	_ fwk.PreFilterExtensions = (*Plugin)(nil)
	_ fwk.FilterPlugin        = (*Plugin)(nil)
	_ fwk.PreScorePlugin      = (*Plugin)(nil)
	_ fwk.ScorePlugin         = (*Plugin)(nil)
	_ fwk.ScoreExtensions     = (*Plugin)(nil)
	_ fwk.ReservePlugin       = (*Plugin)(nil)
	_ fwk.PreBindPlugin       = (*Plugin)(nil)
	_ fwk.BindPlugin          = (*Plugin)(nil)
	_ fwk.EnqueueExtensions   = (*Plugin)(nil)
	_ fwk.SignPlugin          = (*Plugin)(nil)
)

// New returns the plugin for the handle's profile.
func New(ctx context.Context, args runtime.Object, handle fwk.Handle, shared *core.Core) (*Plugin, error) {
	profile, err := decodeArgs(ctx, args)
	if err != nil {
		return nil, fmt.Errorf("fix the args of %s in pluginConfig: %w", Name, err)
	}
	p := &Plugin{handle: handle, core: shared, requirePolicy: profile.RequirePolicy}
	p.core.Index.AddProfile(handle.ProfileName(), profile)
	return p, nil
}

// Attach readies the plugin before the scheduler runs. binds says whether no
// other plugin or extender can bind a pod first.
func (p *Plugin) Attach(binds bool) {
	p.binder = binding.Binder{Client: p.handle.ClientSet(), Carries: binds}
}

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// SignPod keeps members out of batches, because each has its own group.
func (p *Plugin) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	if p.core.Index.IsMember(pod) {
		return nil, fwk.NewStatus(fwk.Unschedulable, "a member of an isolation policy is placed by its identity")
	}
	return nil, nil
}

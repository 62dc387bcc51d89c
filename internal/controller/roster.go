package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// syncRoster stores the deal of the members that await a node, so that they
// find their entries there when their turn comes.
func (c *Controller) syncRoster(ctx context.Context, key index.Key) (time.Duration, error) {
	if view := c.index().Deal(key); view == nil || view.Plan == nil || seedsComeFirst(view.Plan) {
		return 0, nil
	}
	_, _, err := c.storedMembers(ctx, key, (*placement.Member).Pending)
	return 0, err
}

// seedsComeFirst is true if the first pods to be bound will be seeds, which the
// others wait for. The write of their slots then holds the deal too. If none
// finds a node, the next status does.
func seedsComeFirst(plan *placement.Plan) bool {
	spec := plan.Policy.Spec.Seeds
	return spec != nil && spec.Mode == v1alpha1.SeedAtBind && len(spec.Selector) == 0 &&
		!slices.ContainsFunc(plan.Members, func(m *placement.Member) bool { return m.Bound() || m.AwaitsDisk() })
}

// storedMembers deals a policy, and returns those of the chosen members that
// have a group and need not wait, once the roster holds it. A group is always
// stored before anything is written that commits a pod to it.
func (c *Controller) storedMembers(ctx context.Context, key index.Key,
	choose func(*placement.Member) bool) (*placement.Plan, []*placement.Member, error) {
	view := c.index().Deal(key)
	if view == nil || view.Plan == nil {
		return nil, nil, nil
	}
	var members []*placement.Member
	for _, m := range view.Plan.Members {
		if m.Group != "" && m.Wait == "" && choose(m) {
			members = append(members, m)
		}
	}
	if len(members) == 0 {
		return view.Plan, nil, nil
	}
	if err := c.writer().StoreGroups(ctx, key, members); err != nil {
		return view.Plan, nil, err
	}
	return view.Plan, members, nil
}

const (
	// headStart bounds how long StoreBacklog holds up a new leader's first cycle.
	headStart      = 2 * time.Second
	backlogWorkers = 4
)

// StoreBacklog stores the groups of the members that wait for a new leader. A
// pod that outruns its roster needs a PreBind, whose extra write slows the
// other rosters in turn. PreBind still stores whatever is left undone.
func (c *Controller) StoreBacklog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	keys := c.index().Keys()
	workqueue.ParallelizeUntil(ctx, backlogWorkers, len(keys), func(i int) {
		if _, err := c.syncRoster(ctx, keys[i]); err != nil {
			klog.FromContext(ctx).V(2).Info("Left a roster for later", "policy", keys[i], "err", err)
		}
	})
}

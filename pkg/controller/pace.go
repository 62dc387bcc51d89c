package controller

import (
	"slices"
	"sync"
	"time"

	"bulkhead.dev/bulkhead/pkg/membership"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// maxStatusHold is how far the status may lag while members are being placed.
const maxStatusHold = 5 * time.Second

// pacer holds a policy's status back during a burst of binds. Each of them
// would outdate it, and one write costs the API server as much as several binds.
type pacer struct {
	mu    sync.Mutex
	until map[membership.Key]time.Time
}

// hold returns how much longer the status should wait, or 0.
func (p *pacer) hold(key membership.Key, busy bool, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	until, held := p.until[key]
	switch {
	case !busy || held && !now.Before(until):
		delete(p.until, key)
		return 0
	case held:
		return until.Sub(now)
	case p.until == nil:
		p.until = map[membership.Key]time.Time{}
	}
	p.until[key] = now.Add(maxStatusHold)
	return maxStatusHold
}

// placing reports whether a member is yet to be tried or is being bound.
func placing(view *membership.View) bool {
	return view != nil && view.Plan != nil && slices.ContainsFunc(view.Plan.Members, func(m *placement.Member) bool {
		return m.Pending() && m.Wait == "" && m.Pod.Unscheduled() == ""
	})
}

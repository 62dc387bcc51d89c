package disruption

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
)

const (
	// CoolingTime outlasts an eviction request, which can take 34 seconds to delete its pod.
	CoolingTime = 60 * time.Second
	// ShedTime is how long a member that a plain scale-in took stays counted once its pod is gone.
	ShedTime = 60 * time.Second
	// NodeLossTime outlasts the 55 seconds in which Kubernetes, by default, finds a node dead and its pods unready.
	NodeLossTime = 60 * time.Second
	// PassTime is how long a pass may lie unused before it can be withdrawn.
	PassTime = 30 * time.Second
	// DrainTime is how long the budget is left at rest before a batch while a member
	// outside it is on a draining node. Drains have deadlines, and rollouts none.
	DrainTime = 30 * time.Second
)

// Memory is what one decision leaves for the next. It trusts no stored time, and
// losing it only makes waits begin again. It never changes once it is returned.
type Memory struct {
	// since is when each stay was first seen.
	since map[stay]time.Time
	// atRestSince is zero unless the budget allows an eviction, or would if it ever came to rest.
	atRestSince time.Time
	// yieldingSince is zero unless a batch is next, and waits for another policy's member.
	yieldingSince time.Time
	// absences is by member.
	absences     map[string]absence
	checksPassed bool
	// shed says since when each member that a scale-in took has had no pod, and is zero while it has one.
	shed map[string]time.Time
	// unneeded names the members that a scale-in could take freely.
	unneeded sets.Set[string]
	// request is the command's, and askedAt is when it was first seen.
	request string
	askedAt time.Time
	// lastChosen is the member for which Bulkhead last opened a group under a hold.
	lastChosen string
	// offered is true if it has done so for a drain, and no member has lost its pod since.
	offered bool
}

// stay is one spell of a name on or off one budget's list.
type stay struct {
	budget     types.UID
	name       string
	generation int64
}

// timers is the time of one decision.
type timers struct {
	now     time.Time
	speedup facts.Speedup
	recheck time.Time
}

// reached reports whether a moment has come, and otherwise asks for a decision then.
func (t *timers) reached(moment time.Time) bool {
	if !moment.After(t.now) {
		return true
	}
	if t.recheck.IsZero() || moment.Before(t.recheck) {
		t.recheck = moment
	}
	return false
}

// lasted is reached for one of Bulkhead's own waits, which tests shorten.
func (t *timers) lasted(since time.Time, wait time.Duration) bool {
	return t.reached(t.end(since, wait))
}

func (t *timers) end(since time.Time, wait time.Duration) time.Time {
	return since.Add(t.speedup.Shorten(wait))
}

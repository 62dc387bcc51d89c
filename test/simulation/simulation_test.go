// Package simulation runs the index and the pure decisions against a Kubernetes
// that exists only in memory, so that an hour of overlapping operations takes a
// tenth of a second. It judges each pod that is taken down by what really
// happened, and then checks that everything ends once the faults stop.
package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 300, "how many seeds to run")
	keepGoing = flag.Bool("keep-going", false, "try the other seeds after one has failed")
)

const (
	violationPrefix = "violation: "

	tick = 5 * time.Second
	// Faults go on for troubleTime. All must then be over within patience.
	troubleTime = 20 * time.Minute
	patience    = 3 * time.Hour
	// deadlockAfter is longer than any of the scheduler's waits.
	deadlockAfter = 5 * time.Minute
)

func TestOverlappingOperationsAreSafeAndEnd(t *testing.T) {
	seen, fail := map[string]int{}, t.Fatalf
	if *keepGoing {
		fail = t.Errorf
	}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		c := newCluster(seed, seen)
		if c.run(); c.violation != "" {
			var setUps []setUp
			for _, w := range c.worlds {
				setUps = append(setUps, w.setUp)
			}
			fail("seed %d, calm: %t, %+v:\n%s\n\n%s%s", seed, c.calm, setUps, strings.Join(c.story, "\n"), violationPrefix, c.violation)
		}
	}
	t.Logf("saw %v", seen)
	if *seedCount < 300 {
		return
	}
	for _, event := range []string{sawEviction, sawPassUsed, sawFailedDrained, sawRollout, sawDelete, sawApproval, sawWaiver, sawFix, sawSharedPass, sawCycle} {
		if seen[event] == 0 {
			t.Errorf("no history had %s", event)
		}
	}
}

func (c *cluster) run() {
	if c.settle("the first deployment"); c.violation != "" {
		return
	}
	for end := c.now().Add(troubleTime); c.now().Before(end) && c.violation == ""; {
		if c.random.IntN(8) == 0 {
			pick(c, c.worlds).disturb()
		}
		c.step()
	}
	for _, w := range c.worlds {
		w.stopFaults()
	}
	c.settle("the faults' end")
}

// step lets each actor act once, in any order. The scheduler may also come between any two.
func (c *cluster) step() {
	c.clock.SetTime(c.now().Add(tick))
	actors := []func(){c.runDrains, c.runScheduler}
	for _, w := range c.worlds {
		actors = append(actors, w.runStatefulSet, w.runKubelets, w.runCheck)
	}
	c.random.Shuffle(len(actors), func(i, j int) { actors[i], actors[j] = actors[j], actors[i] })
	for _, act := range actors {
		act()
		if c.random.IntN(3*len(c.worlds)) == 0 {
			c.runScheduler()
		}
	}
}

// settle is the check of progress: with no hand but approvals, all drains end and all members come to run the template.
func (c *cluster) settle(after string) {
	told, quietSince := 0, c.now()
	for end := c.now().Add(patience); c.violation == ""; c.step() {
		left := slices.DeleteFunc(slices.Clone(c.worlds), func(w *world) bool { return w.unfinished() == "" })
		if len(left) == 0 {
			return
		}
		if len(c.story) > told {
			told, quietSince = len(c.story), c.now()
		} else if c.now().Sub(quietSince) == deadlockAfter {
			c.breakCycle()
		}
		for _, w := range left {
			if c.random.IntN(6) == 0 {
				w.approve()
			}
			if c.now().After(end) {
				w.tell("%+v", w.policies[w.template.policy].report)
				for node := range c.drains {
					told, _ := json.Marshal(c.why(node)) // Plain fields cannot fail.
					c.tell("%s", told)
				}
				w.violate("%v after %s, %s", patience, after, w.unfinished())
			}
		}
	}
}

func (w *world) unfinished() string {
	if len(w.drains) > 0 {
		return fmt.Sprintf("the drains of %v have not ended", slices.Sorted(maps.Keys(w.drains)))
	}
	for ordinal := range w.replicas {
		if p := w.pods[ordinal]; p == nil || !p.up() || p.template != w.template {
			return fmt.Sprintf("db-%d is not Ready on the template", ordinal)
		}
	}
	for _, condition := range w.policies[w.template.policy].report.Conditions() {
		if condition.Status != metav1.ConditionTrue {
			return condition.Type + " is not True"
		}
	}
	return ""
}

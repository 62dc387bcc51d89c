// Package simulation runs the index and the pure decisions against a Kubernetes
// that exists only in memory, so that an hour of overlapping operations takes a
// tenth of a second. It judges each pod that is taken down by what really
// happened, and then checks that everything ends once the faults stop.
package simulation

import (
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
	seedCount = flag.Uint64("seeds", 150, "how many seeds to run")
	keepGoing = flag.Bool("keep-going", false, "try the other seeds after one has failed")
)

const (
	violationPrefix = "violation: "

	tick = 5 * time.Second
	// Faults go on for troubleTime. All must then be over within patience.
	troubleTime = 20 * time.Minute
	patience    = 2 * time.Hour
)

func TestOverlappingOperationsAreSafeAndEnd(t *testing.T) {
	seen, fail := map[string]int{}, t.Fatalf
	if *keepGoing {
		fail = t.Errorf
	}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		w := newWorld(seed, seen)
		if w.run(); w.violation != "" {
			fail("seed %d, %+v:\n%s\n\n%s%s", seed, w.setUp, strings.Join(w.story, "\n"), violationPrefix, w.violation)
		}
	}
	t.Logf("saw %v", seen)
	if *seedCount < 100 {
		return
	}
	for _, event := range []string{sawEviction, sawPassUsed, sawFailedDrained, sawRollout, sawDelete, sawApproval, sawWaiver, sawFix} {
		if seen[event] == 0 {
			t.Errorf("no history had %s", event)
		}
	}
}

func (w *world) run() {
	if w.settle("the first deployment"); w.violation != "" {
		return
	}
	for end := w.now().Add(troubleTime); w.now().Before(end) && w.violation == ""; {
		if w.random.IntN(8) == 0 {
			w.disturb()
		}
		w.step()
	}
	w.stopFaults()
	w.settle("the faults' end")
}

// step lets each actor act once, in any order. The scheduler may also come between any two.
func (w *world) step() {
	w.clock.SetTime(w.now().Add(tick))
	actors := []func(){w.runStatefulSet, w.runKubelets, w.runDrains, w.runCheck, w.runScheduler}
	w.random.Shuffle(len(actors), func(i, j int) { actors[i], actors[j] = actors[j], actors[i] })
	for _, act := range actors {
		act()
		if w.random.IntN(3) == 0 {
			w.runScheduler()
		}
	}
}

// settle is the check of progress: with no hand but approvals, all drains end and all members come to run the template.
func (w *world) settle(after string) {
	for end := w.now().Add(patience); w.violation == ""; w.step() {
		unfinished := w.unfinished()
		if unfinished == "" {
			return
		}
		if w.random.IntN(6) == 0 {
			w.approve()
		}
		if w.now().Equal(end.Add(-patience / 2)) {
			w.breakCycle()
		}
		if w.now().After(end) {
			w.violate("%v after %s, %s: %+v", patience, after, unfinished, w.policies[w.template.policy].report)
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

// Package chaos_test throws random faults at two schedulers under leader
// election, and has package checker judge all that happened. See docs/contributing.md.
package chaos_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

var (
	actionsFlag = flag.Int("actions", deckSize, "number of random actions")
	killsFlag   = flag.Int("kills", 3, "number of times to kill the leader")
	seedFlag    = flag.Uint64("seed", 1, "seed of the random actions")
	raceFlag    = flag.Bool("race-scheduler", true, "build the scheduler with the race detector")
)

const (
	// roundLength is the number of actions between two checks.
	roundLength = 200
	// meanPause lets some actions overlap and the effects of others play out.
	meanPause = 200 * time.Millisecond
	// maxEncores is how often an action is tried on a calm cluster before its lack of effect fails the run.
	maxEncores = 4
)

func TestChaos(t *testing.T) {
	if *actionsFlag < 1 || *killsFlag < 0 || *killsFlag > *actionsFlag {
		t.Fatal("-actions must be positive, and -kills from zero to -actions")
	}
	c, err := cluster.Start(t.Context(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	w := newWorld(t, c, rand.New(rand.NewPCG(*seedFlag, 0)))
	t.Cleanup(func() { w.keepEvidence(fmt.Sprint("seed-", *seedFlag)) })
	w.schedulers.startPair(*raceFlag)
	w.populate()

	// The plan has a source of its own, so the timing of a run cannot change it.
	plan := rand.New(rand.NewPCG(*seedFlag, 1))
	var deck []action
	for done := 1; done <= *actionsFlag; done++ {
		if len(deck) == 0 {
			deck = w.shuffledDeck(plan)
		}
		w.play(deck[0], plan)
		deck = deck[1:]
		time.Sleep(time.Duration(plan.Int64N(int64(2 * meanPause))))
		w.tick()
		// Rounding puts each kill amid the actions, and not at a round's end.
		if due := (2*done**killsFlag + *actionsFlag) / (2 * *actionsFlag); w.schedulers.kills < due {
			w.note("kill -9 %d", w.schedulers.killLeader())
		}
		if done%roundLength == 0 && done != *actionsFlag {
			w.endRound(fmt.Sprint(done, " actions"), w.comeToRest, w.drainEveryZone, w.comeToRest)
		}
	}
	report := w.endRound(fmt.Sprint(*actionsFlag, " actions"), w.comeToRest, w.drainEveryZone, w.comeToRest)

	// Chance may have spoilt every try at something. It must not go unjudged.
	for _, encore := range w.encores() {
		for try := 0; report.Seen[encore.shows] == 0; try++ {
			if try == maxEncores {
				t.Fatalf("the checker has seen no %s", encore.shows)
			}
			w.play(encore.action, plan)
			report = w.endRound("an encore for "+string(encore.shows), w.comeToRest)
		}
	}
	t.Logf("played %s", counts(w.played))
}

// endRound goes through some stages with no faults, judges all that has happened, and ends a run that has failed.
func (w *world) endRound(after string, stages ...func() error) checker.Report {
	healed := time.Now()
	for _, stage := range stages {
		if err := stage(); err != nil {
			w.t.Errorf("the faults have stopped, but %v", err)
			break
		}
	}
	rest := time.Since(healed).Round(100 * time.Millisecond)
	report, s := w.judge(), w.schedulers
	s.audit()
	w.t.Logf("seed %d, after %s: %d kills, %d pauses, %d lost leases, %d faulty writes, %d evictions and %d scale-ins refused; "+
		"at rest in %s; %d violations",
		*seedFlag, after, s.kills, s.pauses, s.lostLeases, w.faultyWrites, w.refusals, w.refusedScaleIns, rest, len(report.Violations))
	w.t.Logf("the checker has seen %s", counts(report.Seen))
	if w.t.Failed() {
		w.t.FailNow()
	}
	return report
}

func counts[K ~string](byName map[K]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprint(name, ": ", byName[name]))
	}
	return strings.Join(parts, ", ")
}

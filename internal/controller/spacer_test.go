package controller

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

func TestOnlyALargePolicyThatKeepsChangingWaits(t *testing.T) {
	s, start := spacer{}, time.Now()
	for _, step := range []struct {
		name              string
		at, members, want int
	}{
		{"a small policy", 0, 30, 0},
		{"a small policy again", 10, 30, 0},
		{"the first change of a large one", 20, 500, 0},
		{"the second", 120, 500, 400},
		{"the third joins the second", 420, 500, 100},
		{"one just after that round", 530, 500, 490},
		{"one after a quiet spell", 5000, 500, 0},
		{"no size waits more than a second", 5000, 9000, 1000},
		{"a policy that has gone", 5010, 0, 0},
	} {
		now := start.Add(time.Duration(step.at) * time.Millisecond)
		if got := s.wait(index.Key{Name: "db"}, step.members, now); got != time.Duration(step.want)*time.Millisecond {
			t.Errorf("%s waits %s, want %d ms", step.name, got, step.want)
		}
	}
	if len(s) > 0 {
		t.Error("a policy that has gone is remembered")
	}
}

func TestALargeBacklogIsStoredInFewerWrites(t *testing.T) {
	const arrivals = 20
	rosterWrites := func(members int) (writes int) {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, twoGroups)
			for i := range members {
				f.add(f.Pod(fmt.Sprint("first-", i)))
			}
			var running sync.WaitGroup
			running.Go(func() { f.Run(t.Context()) })
			t.Cleanup(running.Wait)
			for i := range arrivals {
				synctest.Wait()
				f.add(f.Pod(fmt.Sprint("late-", i)))
				time.Sleep(2 * gatherFor)
			}
			synctest.Wait()
			writes = len(f.writes)
		})
		return writes
	}
	if small, large := rosterWrites(1), rosterWrites(500); small < arrivals || large > arrivals/3 {
		t.Errorf("%d arrivals cost a small policy %d writes, and a large one %d", arrivals, small, large)
	}
}

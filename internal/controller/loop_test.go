package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"bulkhead.dev/bulkhead/internal/index"
)

// startLoop must be called in a synctest bubble, whose clock is virtual.
func startLoop(t *testing.T, syncPolicy func(context.Context, index.Key) (time.Duration, error)) *loop {
	l := &loop{name: "test", sync: syncPolicy}
	var running sync.WaitGroup
	l.start(t.Context(), &running, prometheus.NewCounter(prometheus.CounterOpts{Name: "errors"}))
	t.Cleanup(running.Wait)
	return l
}

func TestANamespaceWhoseSyncsHangHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hanging, neighbours atomic.Int32
		l := startLoop(t, func(ctx context.Context, key index.Key) (time.Duration, error) {
			if key.Namespace == "neighbour" {
				neighbours.Add(1)
				return 0, nil
			}
			hanging.Add(1)
			<-ctx.Done()
			return 0, ctx.Err()
		})
		for i := range 100 {
			l.queue.Add(index.Key{Namespace: "stuck", Name: fmt.Sprint(i)})
		}
		l.queue.Add(index.Key{Namespace: "neighbour"})
		synctest.Wait()
		if hanging.Load() != syncsPerNamespace || neighbours.Load() != 1 {
			t.Errorf("%d syncs hang, and the neighbour had %d", hanging.Load(), neighbours.Load())
		}
	})
}

func TestALostRaceCountsAsAnErrorOnlyIfItLasts(t *testing.T) {
	for _, tc := range []struct {
		err      error
		failures int32
		want     float64
	}{
		{index.ErrStale, racesBeforeError, 0},
		{index.ErrStale, racesBeforeError + 2, 2},
		{errors.New("refused"), 3, 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			var syncs atomic.Int32
			l := startLoop(t, func(context.Context, index.Key) (time.Duration, error) {
				if syncs.Add(1) > tc.failures {
					return 0, nil
				}
				return 0, tc.err
			})
			l.queue.Add(index.Key{})
			time.Sleep(time.Hour)
			if got := testutil.ToFloat64(l.errors); got != tc.want || syncs.Load() != tc.failures+1 {
				t.Errorf("%d times %q: %d syncs and %v errors, want %v", tc.failures, tc.err, syncs.Load(), got, tc.want)
			}
		})
	}
}

func TestAPolicyIsPlannedAfreshEveryFewMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, twoGroups)
		var changes atomic.Int32
		f.Index.OnChange(func(_ index.Key, change index.Change) {
			if change == index.Everything {
				changes.Add(1)
			}
		})
		startLoop(t, f.syncStatus).queue.Add(f.key)
		time.Sleep(replanAfter*3/2 + time.Second)
		if changes.Load() != 1 {
			t.Errorf("%d fresh plans, want 1", changes.Load())
		}
	})
}

func TestSpacingDelaysOnlyTheNextSyncOfTheSamePolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var syncs atomic.Int32
		l := startLoop(t, func(context.Context, index.Key) (time.Duration, error) {
			syncs.Add(1)
			return 0, nil
		})
		l.spacing = func(index.Key) time.Duration { return time.Second }
		const policies = 2 * syncsPerNamespace
		for _, step := range []struct {
			after time.Duration
			want  int32
		}{{0, policies}, {time.Second / 2, policies}, {time.Second / 2, 2 * policies}} {
			for i := range policies {
				l.queue.Add(index.Key{Name: fmt.Sprint(i)})
			}
			time.Sleep(step.after)
			if synctest.Wait(); syncs.Load() != step.want {
				t.Errorf("there were %d syncs, want %d", syncs.Load(), step.want)
			}
		}
	})
}

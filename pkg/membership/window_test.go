package membership

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheWindowWaitsForItsOldestBind(t *testing.T) {
	for name, tc := range map[string]struct {
		binds        int
		oldestTakes  time.Duration
		wantToResume time.Duration
	}{
		"not while there is room": {windowSize - 1, time.Second, 0},
		"until it is over":        {windowSize, time.Second, time.Second},
		"or overdue":              {windowSize, time.Hour, windowPatience},
	} {
		// The bubble's clock is virtual.
		synctest.Test(t, func(t *testing.T) {
			var w window
			start := time.Now()
			defer time.AfterFunc(tc.oldestTakes, w.enter()).Stop()
			for range tc.binds - 1 {
				defer w.enter()()
			}
			w.await(t.Context())
			if got := time.Since(start); got != tc.wantToResume {
				t.Errorf("%s: resumed after %v, want %v", name, got, tc.wantToResume)
			}
		})
	}
}

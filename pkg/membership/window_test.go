package membership

import (
	"testing"
	"testing/synctest"
	"time"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestAReservationLeavesTheWindowWhenItsBindIsOver(t *testing.T) {
	for name, end := range map[string]func(*fixture, *Attempt){
		"bound": func(f *fixture, a *Attempt) {
			pod := a.pod.DeepCopy()
			pod.ResourceVersion, pod.Spec.NodeName, pod.Labels[v1alpha1.LabelGroup] = f.nextVersion(), "n1", "a"
			f.putPod(pod)
		},
		"failed":  func(_ *fixture, a *Attempt) { a.NeedsPreparing(Binder{}); a.Unreserve() },
		"deleted": func(f *fixture, a *Attempt) { f.dropPod(a.pod) },
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			attempt := f.reserve(f.addPod("x"), "n1")
			over := func() bool {
				select {
				case <-f.window.recent[0]:
					return true
				default:
					return false
				}
			}
			before := over()
			end(f, attempt)
			if after := over(); before || !after {
				t.Errorf("%s: over was %t before and %t after", name, before, after)
			}
		})
	}
}

func TestAMemberThatAwaitsADiskHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.reserve(f.addPodWithClaim("x"), "n1")
		select {
		case <-f.window.recent[0]:
		default:
			t.Error("its bind counts towards the window")
		}
	})
}

func TestAnAttemptWaitsForTheWindowsOldestBind(t *testing.T) {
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
			f, start := newFixture(t), time.Now()
			defer time.AfterFunc(tc.oldestTakes, f.window.enter()).Stop()
			for range tc.binds - 1 {
				defer f.window.enter()()
			}
			f.begin(f.addPod("x"))
			if got := time.Since(start); got != tc.wantToResume {
				t.Errorf("%s: resumed after %v, want %v", name, got, tc.wantToResume)
			}
		})
	}
}

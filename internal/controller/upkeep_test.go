package controller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/index"
)

func TestAnEntryOutlivesItsPodByMinutes(t *testing.T) {
	f, now := newFixture(t, twoGroups), time.Now()
	after := func(d time.Duration, entries int) {
		t.Helper()
		now = now.Add(d)
		f.keepUp(f.Index.Deal(f.key), now)
		if roster := f.Index.Deal(f.key).Plan.Roster(); len(roster) != entries {
			t.Fatalf("the roster is %v, want %d entries", roster, entries)
		}
	}
	comeAndGo := func() {
		pods := index.Objects{Pods: []corev1.Pod{*f.Bound(f.Pod("x"), "n1", "a")}}
		f.Index.Load(pods)
		after(0, 1)
		f.Index.Unload(pods)
		after(0, 1)
	}
	comeAndGo()
	after(forgetAfter-time.Second, 1)
	// A return starts the clock again.
	comeAndGo()
	after(forgetAfter-time.Second, 1)
	if due := f.keepUp(f.Index.Deal(f.key), now); due.After(now.Add(time.Second)) {
		t.Errorf("the next look is in %v", due.Sub(now))
	}
	after(time.Second, 0)
}

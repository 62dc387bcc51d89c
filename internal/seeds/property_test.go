package seeds_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/internal/seeds"
)

// randomHistory checks as it goes that no empty disk is marked while data
// survives, that no second founder starts, and that no group has a surplus.
func randomHistory(t *rapid.T) *history {
	h := newHistory(t)
	for range 10 * rapid.IntRange(1, 10).Draw(t, "length") {
		h.step()
	}
	h.settle()
	return h
}

func TestHistoriesAreSafeAndHeal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := randomHistory(t)
		limit := int(h.stored.Spec.PerGroup)
		for _, r := range h.replicas {
			if n := len(h.seedsOf(r.group)); n > limit {
				t.Fatalf("at rest, group %s has %d seeds", r.group, n)
			}
			slot := false
			for _, s := range h.stored.Slots {
				slot = slot || s.Name == r.Name
			}
			if slot != r.Marked {
				t.Fatalf("at rest, %s has slot %t and mark %t", r.Name, slot, r.Marked)
			}
		}

		// With no help from readiness, a cluster whose pods all run has a seed.
		for _, r := range h.replicas {
			if r.Terminating {
				r.deletePod()
			}
			for r.Stage != seeds.Running {
				h.advance(r)
			}
		}
		h.settle()
		// Only a user can choose between a founder's disk and one that turned up later.
		twoClusters := strings.Contains(h.decide().Blocked, "was already the founder") &&
			slices.ContainsFunc(h.replicas, func(r *replica) bool { return r.Data != seeds.Empty })
		if !twoClusters && !slices.ContainsFunc(h.replicas, func(r *replica) bool { return r.Marked }) {
			t.Fatalf("every pod runs, and none is a seed: %s", h.decide().Blocked)
		}

		eligible := map[string]int{}
		for _, r := range h.replicas {
			if h.setReady(r, true); !h.always(r) {
				eligible[r.group]++
			}
		}
		h.settle()
		for group, n := range eligible {
			if got := len(h.seedsOf(group)); got != min(n, limit) {
				t.Fatalf("every pod is Ready, and group %s has %d seeds of %d", group, got, min(n, limit))
			}
		}
	})
}

func TestFlappingCausesNoChurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := randomHistory(t)
		// Let the clocks of the pods that stay unready run out.
		h.stored.Now = h.stored.Now.Add(grace)
		h.settle()
		flapping := slices.DeleteFunc(slices.Clone(h.replicas), func(r *replica) bool { return !r.up() || !r.Marked || h.ailing(r) })
		if len(flapping) == 0 {
			return
		}
		before := h.writes
		for range 8 {
			for _, r := range flapping {
				h.setReady(r, !r.up() && h.stored.Now.After(r.ReadyChanged) || rapid.Bool().Draw(t, "ready"))
			}
			h.stored.Now = h.stored.Now.Add(grace - time.Second)
			h.settle()
		}
		if h.writes != before {
			t.Fatalf("flapping seeds caused %d label changes", h.writes-before)
		}
	})
}

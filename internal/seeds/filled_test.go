package seeds_test

import (
	"testing"

	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// The random histories check that Filled never contradicts Decide.
func TestOnlyHealthySeedsFillAGroup(t *testing.T) {
	for _, test := range []struct {
		// members ends with the one that asks.
		members                string
		atBind, afterReadiness bool
	}{
		{"a0 seed ready, a1 asking", true, true},
		{"a0 seed whole, a1 asking", true, false},
		{"b0 seed ready, a1 asking", false, false},
		{"a0 slot ready, a1 asking", false, false},
		{"a0 slot promised, a1 asking", false, false},
		{"a0 seed expired, a1 asking", false, false},
		{"a0 seed ready terminating, a1 asking", false, false},
		{"a0 seed ready maintenance, a1 asking", false, false},
		{"a0 seed ready rolling, a1 asking", false, false},
		{"a0 seed ready excluded, a1 asking", false, false},
		{"a0 seed ready always, a1 asking", false, false},
		{"a0 seed ready, a1 asking always", false, false},
	} {
		for mode, want := range map[v1alpha1.SeedMode]bool{v1alpha1.SeedAtBind: test.atBind, v1alpha1.SeedAfterReady: test.afterReadiness} {
			in := inputOf(t, mode, test.members)
			if got := seeds.Filled(in, in.Members[1]); got != want {
				t.Errorf("%s under %s: got %t", test.members, mode, got)
			}
			if in.Spec.PerGroup = 2; seeds.Filled(in, in.Members[1]) {
				t.Errorf("%s under %s: one seed fills two slots", test.members, mode)
			}
		}
	}
}

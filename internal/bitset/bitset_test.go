package bitset_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// of returns a set that spans three words.
func of(indexes ...int) bitset.Set {
	s := bitset.New(129)
	for _, i := range indexes {
		s.Add(i)
	}
	return s
}

func TestSetsCombine(t *testing.T) {
	a, b := of(0, 63, 64), of(64, 128)
	removed := of(0, 63, 64)
	removed.Remove(63)
	removed.Remove(1)
	for name, test := range map[string]struct {
		got  bitset.Set
		want []int
	}{
		"the intersection":          {a.And(b), []int{64}},
		"the union":                 {a.Or(b), []int{0, 63, 64, 128}},
		"the difference":            {a.AndNot(b), []int{0, 63}},
		"nil adds nothing":          {b.Or(nil), []int{64, 128}},
		"nil removes nothing":       {b.AndNot(nil), []int{64, 128}},
		"an operand stays as it is": {a, []int{0, 63, 64}},
		"Remove takes one index":    {removed, []int{0, 64}},
	} {
		if diff := cmp.Diff(test.want, slices.Collect(test.got.All())); diff != "" || test.got.Count() != len(test.want) {
			t.Errorf("%s has a count of %d (-want +got):\n%s", name, test.got.Count(), diff)
		}
	}
}

func TestSetsAnswer(t *testing.T) {
	s := of(1, 64)
	for claim, holds := range map[string]bool{
		"Has tells words apart":        s.Has(64) && !s.Has(0) && !s.Has(65),
		"HasAll needs every index":     s.HasAll([]int{1, 64}) && s.HasAll(nil) && !s.HasAll([]int{1, 2}),
		"Contains is true of a subset": s.Contains(of(64)) && s.Contains(of()) && !s.Contains(of(64, 128)),
		"Meets needs one in common":    s.Meets(of(64, 128)) && !s.Meets(of(0, 128)),
		"a new or nil set is empty":    of().Empty() && bitset.Set(nil).Empty() && !of(128).Empty(),
		"Only needs exactly one":       of(128).Only() == 128 && of().Only() == -1 && s.Only() == -1,
	} {
		if !holds {
			t.Errorf("it is false that %s", claim)
		}
	}
}

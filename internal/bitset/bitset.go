// Package bitset holds sets of small numbers, such as the positions of nodes.
package bitset

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is a bitset of node or domain indexes. Two bitsets that are combined have
// the same size. Memoised sets are shared, so only a new one is added to.
type Set []uint64

// New returns an empty set for the indexes below size.
func New(size int) Set { return make(Set, (size+63)/64) }

// Add puts an index in the set.
func (s Set) Add(i int) { s[i/64] |= 1 << (i % 64) }

// Remove takes an index out of the set.
func (s Set) Remove(i int) { s[i/64] &^= 1 << (i % 64) }

// Has reports whether an index is in the set.
func (s Set) Has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// And returns the intersection, as a new set.
func (s Set) And(other Set) Set {
	out := slices.Clone(s)
	for i := range out {
		out[i] &= other[i]
	}
	return out
}

// AndNot returns a new set of the indexes that other lacks. other may be nil.
func (s Set) AndNot(other Set) Set {
	out := slices.Clone(s)
	out.RemoveAll(other)
	return out
}

// Or returns the union, as a new set. other may be nil.
func (s Set) Or(other Set) Set {
	out := slices.Clone(s)
	out.AddAll(other)
	return out
}

// AddAll adds other's indexes. other may be nil.
func (s Set) AddAll(other Set) {
	for i := range other {
		s[i] |= other[i]
	}
}

// RemoveAll removes other's indexes. other may be nil.
func (s Set) RemoveAll(other Set) {
	for i := range other {
		s[i] &^= other[i]
	}
}

// HasAll reports whether every one of the indexes is in the set.
func (s Set) HasAll(indexes []int) bool {
	for _, i := range indexes {
		if !s.Has(i) {
			return false
		}
	}
	return true
}

// Contains reports whether other is a subset.
func (s Set) Contains(other Set) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets have an index in common.
func (s Set) Meets(other Set) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Empty reports whether the set has no index. A nil set has none.
func (s Set) Empty() bool { return !s.Meets(s) }

// Count returns the number of indexes in the set.
func (s Set) Count() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Only returns the one index in the set, or -1 if it has none or several.
func (s Set) Only() int {
	if s.Count() != 1 {
		return -1
	}
	return slices.Collect(s.All())[0]
}

// All yields the indexes, the lowest first.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

package controller

import (
	"math/rand/v2"
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/apiwriter"
)

const (
	// writesPerSync keeps a huge policy from holding up its namespace's others.
	writesPerSync = 50
	// failuresPerSync keeps a policy whose writes are all refused from using up the rate limit.
	failuresPerSync = 3
)

// batch collects one sync's writes, which must not depend on each other.
type batch []func() error

func (b *batch) add(write func() error) { *b = append(*b, write) }

// send makes some of the writes. again is 0 unless others are left for the next sync.
func (b batch) send() (again time.Duration, err error) {
	var errs []error
	for done := 0; len(b) > 0 && done < writesPerSync && len(errs) < failuresPerSync; done++ {
		err := b[0]()
		b = b[1:]
		if err != nil {
			errs = append(errs, err)
			// A few objects that are always refused must not hide the rest.
			rand.Shuffle(len(b), func(i, j int) { b[i], b[j] = b[j], b[i] })
		}
	}
	if len(errs) > 0 {
		// A real failure says more than a lost race.
		return 0, errs[max(0, slices.IndexFunc(errs, func(err error) bool { return !apiwriter.IsStale(err) }))]
	}
	if len(b) > 0 {
		again = atOnce
	}
	return again, nil
}

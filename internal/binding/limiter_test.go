package binding

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

func TestABindWaitsOnlyForTheLimitsThatItShares(t *testing.T) {
	mine := index.Key{Namespace: "ns", Name: "db"}
	samePolicy := func(int) index.Key { return mine }
	sameNamespace := func(i int) index.Key { return index.Key{Namespace: "ns", Name: fmt.Sprint("other-", i)} }
	oneNeighbour := func(int) index.Key { return index.Key{Namespace: "other", Name: "db"} }
	manyNeighbours := func(i int) index.Key { return index.Key{Namespace: fmt.Sprint("other-", i), Name: "db"} }
	for _, tc := range []struct {
		name       string
		binds      int
		policyOf   func(int) index.Key
		take, wait time.Duration
	}{
		{"room in its policy", bindsPerPolicy - 1, samePolicy, time.Second, 0},
		{"a full policy", bindsPerPolicy, samePolicy, time.Second, time.Second},
		{"a full policy whose binds hang", bindsPerPolicy, samePolicy, time.Hour, admissionLength},
		{"a full namespace", bindsPerNamespace, sameNamespace, time.Second, time.Second},
		{"a neighbour's backlog that hangs", 1000, oneNeighbour, time.Hour, 0},
		{"a full scheduler", bindsInTotal, manyNeighbours, time.Second, time.Second},
	} {
		// The bubble's clock is virtual.
		synctest.Test(t, func(t *testing.T) {
			l, over, start := newBindLimiter(), make(chan struct{}), time.Now()
			finish := time.AfterFunc(tc.take, func() { close(over) })
			for i := range tc.binds {
				go func() { _, _ = l.admit(t.Context(), tc.policyOf(i), over) }()
			}
			synctest.Wait()
			end, err := l.admit(t.Context(), mine, nil)
			if got := time.Since(start); err != nil || got != tc.wait {
				t.Fatalf("%s: admitted after %v with error %v, want %v", tc.name, got, err, tc.wait)
			}
			end()
			if finish.Stop() {
				close(over)
			}
		})
	}
}

package controller

import (
	"errors"
	"testing"
)

func TestRefusedWritesAreBoundedAndHideNoOther(t *testing.T) {
	const refused, allowed = 10, 10
	written, syncs := map[int]bool{}, 0
	for ; len(written) < allowed && syncs < 1000; syncs++ {
		var writes batch
		failures := 0
		for i := range refused + allowed {
			writes.add(func() error {
				if i < refused {
					failures++
					return errors.New("refused")
				}
				written[i] = true
				return nil
			})
		}
		if _, err := writes.send(); err == nil || failures > failuresPerSync {
			t.Fatalf("got error %v after %d failures", err, failures)
		}
	}
	if len(written) < allowed {
		t.Errorf("%d syncs made only the writes %v", syncs, written)
	}
}

package seeds_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// BenchmarkDecide is the last bind of a set whose three groups have their seeds.
func BenchmarkDecide(b *testing.B) {
	for _, mode := range []v1alpha1.SeedMode{v1alpha1.SeedAtBind, v1alpha1.SeedAfterReady} {
		for _, size := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/members=%d", mode, size), func(b *testing.B) {
				in := seeds.Input{Spec: specOf(mode), Now: now()}
				for i := range size {
					name := fmt.Sprint("db-", i)
					m := seeds.Member{Name: name, UID: types.UID(name), Group: fmt.Sprint("rack", i%3), Stage: seeds.Asking}
					if i < size-1 {
						m.Stage, m.State, m.Data, m.Marked = seeds.Running, facts.Up, seeds.Whole, i < 3
					}
					if m.Marked {
						in.Slots = append(in.Slots, v1alpha1.SeedSlot{Name: name, UID: m.UID})
					}
					in.Members = append(in.Members, m)
				}
				b.ReportAllocs()
				for b.Loop() {
					if d := seeds.Decide(in); len(d.Slots) != 3 {
						b.Fatalf("slots = %v", d.Slots)
					}
				}
			})
		}
	}
}

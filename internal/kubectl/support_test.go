package kubectl

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/sketch"
)

func withDisks(w *forecast.World, zones ...string) *forecast.World {
	sketch.AddDisks((*index.Objects)(w), zones...)
	return w
}

// wantOutput compares what is printed with a text that starts with a newline.
func wantOutput[R report](t *testing.T, f format, reports []R, want string) {
	t.Helper()
	var out strings.Builder
	if err := showReports(&screen{out: &out, format: f}, reports); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(want[1:], "\n"), strings.Split(out.String(), "\n")); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

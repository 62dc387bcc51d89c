package controller

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/testobjects"
)

func TestTheLogSaysOnceWhyAMemberMayNotGo(t *testing.T) {
	for verbosity, want := range map[int]int{3: 0, 4: 1} {
		f := newFixture(t, guarded)
		node := testobjects.Node("n1")
		node.Spec.Unschedulable = true
		f.Index.Load(index.Objects{Nodes: []corev1.Node{*node}})
		f.addReadyMember("x")

		// A member cools under its first budget.
		var log strings.Builder
		ctx := klog.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(verbosity), textlogger.Output(&log))))
		for range 2 {
			f.publish(ctx, f.decideCached(f.key), nil)
		}
		if got := strings.Count(log.String(), `"A member may not go yet" policy="ns/db" pod="x" reason="Recovery"`); got != want {
			t.Errorf("-v=%d says why %d times, want %d:\n%s", verbosity, got, want, &log)
		}
	}
}

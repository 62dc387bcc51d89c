package kubectl

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

func TestAWaitThatEndsBehindTheRateLimitTimesOut(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	spent := flowcontrol.NewTokenBucketRateLimiter(0.001, 1)
	spent.Accept()
	c := &client{Interface: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, RateLimiter: spent})}

	err := c.awaitHandOver(t.Context(), io.Discard, "n1", 100*time.Millisecond)
	if want := "timed out reading the seeds on node/n1"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestProspectOfASeedOnACordonedNode(t *testing.T) {
	const atBind = "spec: {seeds: {mode: AtBind, perGroup: 1}}"
	for _, tc := range []struct {
		name, policy string
		peer         corev1.Pod
		stays        bool
		want         string
	}{
		{"a Ready peer takes over", atBind, pod(1, running("a2", "a")), false, "is handing over"},
		{"the successor is marked already", atBind, pod(1, running("a2", "a"), seed), false, "is handing over"},
		{"the only peer holds the other slot", "spec: {seeds: {perGroup: 2}}", pod(1, running("a2", "a"), seed), true, "has no successor"},
		{"the peer is unready", atBind, pod(1, running("a2", "a"), unready), true, "has no successor"},
		{"the peer is terminating", atBind, pod(1, running("a2", "a"), terminating), true, "has no successor"},
		{"the peer is on the same node", atBind, pod(1, running("a1", "a")), true, "has no successor"},
		{"the peer's node is gone", atBind, pod(1, running("a9", "a")), true, "has no successor"},
		{"it is a seed by hand", "spec: {seeds: {perGroup: 1, always: [db-0]}}", pod(1, running("a2", "a")), true, "seeds.always"},
		{"the policy has no seeds", "{}", pod(1), false, "is losing its mark"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			g := &seedGroup{policy: policyDB(t, tc.policy), pods: []corev1.Pod{pod(0, running("a1", "a"), seed), tc.peer}, nodes: nodes("a1", "a2")}
			g.nodes[0].Spec.Unschedulable = true
			if got := g.prospectOf(&g.pods[0]); got.stays != tc.stays || !strings.Contains(got.text, tc.want) {
				t.Errorf("got %+v, want stays=%t and %q", got, tc.stays, tc.want)
			}
		})
	}
}

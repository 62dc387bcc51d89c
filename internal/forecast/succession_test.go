package forecast

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/sketch"
)

func TestProspectOfASeedOnACordonedNode(t *testing.T) {
	const (
		atBind     = "spec: {seeds: {mode: AtBind, perGroup: 1}}"
		afterReady = "spec: {seeds: {mode: AfterReady, perGroup: 1}}"
	)
	healthy, ailing := sketch.Pod(0, sketch.Running("a1", "a"), sketch.Seed), sketch.Pod(0, sketch.Running("a1", "a"), sketch.Seed, sketch.Unready)
	hadData := sketch.Pod(0, sketch.Running("a1", "a"), sketch.Seed, sketch.Unready)
	hadData.Annotations = map[string]string{v1alpha1.AnnotationReadyUID: "db-0"}
	for _, tc := range []struct {
		name, policy string
		seed, peer   corev1.Pod
		stays        bool
		want         string
	}{
		{"a Ready peer takes over", atBind, healthy, sketch.Pod(1, sketch.Running("a2", "a")), false, "is handing over"},
		{"the successor is marked already", atBind, healthy, sketch.Pod(1, sketch.Running("a2", "a"), sketch.Seed), false, "is handing over"},
		{"the only peer holds the other slot", "spec: {seeds: {perGroup: 2}}", healthy, sketch.Pod(1, sketch.Running("a2", "a"), sketch.Seed), true, "has no successor"},
		{"the peer is unready", atBind, healthy, sketch.Pod(1, sketch.Running("a2", "a"), sketch.Unready), true, "has no successor"},
		{"the peer is terminating", atBind, healthy, sketch.Pod(1, sketch.Running("a2", "a"), sketch.Terminating), true, "has no successor"},
		{"the peer has failed", atBind, healthy, sketch.Pod(1, sketch.Running("a2", "a"), sketch.Failed), true, "has no successor"},
		{"the peer is on the same node", atBind, healthy, sketch.Pod(1, sketch.Running("a1", "a")), true, "has no successor"},
		{"an unready seed gives way even to that peer", atBind, ailing, sketch.Pod(1, sketch.Running("a1", "a")), false, "is handing over"},
		{"a Ready peer takes over although its node is not listed", atBind, healthy, sketch.Pod(1, sketch.Running("a9", "a")), false, "is handing over"},
		{"an unready seed needs no successor under AfterReady", afterReady, hadData, sketch.Pod(1, sketch.Running("b1", "b"), sketch.Seed), false, "is losing its mark: it has been unready"},
		{"it is a seed by hand", "spec: {seeds: {perGroup: 1, always: [db-0]}}", healthy, sketch.Pod(1, sketch.Running("a2", "a")), true, "seeds.always"},
		{"it has no group", atBind, sketch.Pod(0, sketch.Running("a1", ""), sketch.Seed), sketch.Pod(1, sketch.Running("a2", "a")), true, "it has no group"},
		{"the policy has no seeds", "{}", healthy, sketch.Pod(1), false, "is losing its mark"},
		{"the policy is missing", "metadata: {name: other}", healthy, sketch.Pod(1), true, "does not exist"},
		{"the policy is unreadable", "spec: {seeds: 1}", healthy, sketch.Pod(1), true, "cannot be read"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := cordoned(t, tc.policy, tc.seed, tc.peer)
			if got := w.Prospects(sets.New("a1"), false)["ns/db-0"]; got.Stays != tc.stays || !strings.Contains(got.Text, tc.want) {
				t.Errorf("got %+v, want stays=%t and %q", got, tc.stays, tc.want)
			}
		})
	}
}

func cordoned(t *testing.T, policy string, pods ...corev1.Pod) *World {
	w := &World{Policies: sketch.Stored(t, policy), Pods: pods, Nodes: sketch.Nodes("a1", "a2", "b1")}
	w.Nodes[0].Spec.Unschedulable = true
	return w
}

func TestHiddenClaimsAreNotTakenForEmptyOnes(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		w := cordoned(t, "spec: {seeds: {mode: AfterReady, perGroup: 1, bootstrap: Join}}", sketch.Pod(0, sketch.Running("a1", "a"), sketch.Seed, sketch.Unready))
		if got := w.Prospects(sets.New("a1"), hidden)["ns/db-0"]; got.Stays != hidden {
			t.Errorf("with claimsHidden=%t: got %+v", hidden, got)
		}
	}
}

func TestAKeptSeedIsCoveredOnlyByAReadySeedInService(t *testing.T) {
	for _, tc := range []struct {
		name    string
		other   corev1.Pod
		covered bool
	}{
		{"a Ready seed of another group", sketch.Pod(1, sketch.Running("b1", "b"), sketch.Seed), true},
		{"one that is no seed yet", sketch.Pod(1, sketch.Running("b1", "b")), false},
		{"an unready one", sketch.Pod(1, sketch.Running("b1", "b"), sketch.Seed, sketch.Unready), false},
		{"a terminating one", sketch.Pod(1, sketch.Running("b1", "b"), sketch.Seed, sketch.Terminating), false},
		{"one on another node that is to be drained", sketch.Pod(1, sketch.Running("a2", "b"), sketch.Seed), false},
		{"one on a node that was in maintenance already", sketch.Pod(1, sketch.Running("a1", "b"), sketch.Seed), false},
	} {
		w := cordoned(t, "spec: {seeds: {mode: AtBind, perGroup: 1}}", sketch.Pod(0, sketch.Running("a2", "a"), sketch.Seed), tc.other)
		if got := w.Prospects(sets.New("a2"), false)["ns/db-0"]; !got.Stays || got.Covered != tc.covered {
			t.Errorf("%s: got %+v, want covered=%t", tc.name, got, tc.covered)
		}
	}
}

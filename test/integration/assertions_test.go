package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

type (
	podVersion = cluster.Version[*corev1.Pod]
	counts     = map[string]int
)

func same[T any](what string, got, want T) error {
	if !equality.Semantic.DeepEqual(got, want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

func groupOf(pod *corev1.Pod) string { return pod.Labels[v1alpha1.LabelGroup] }

// inOrder maps db-0, db-1 and so on to the groups.
func inOrder(groups ...string) map[string]string {
	byPod := map[string]string{}
	for i, group := range groups {
		byPod[fmt.Sprint("db-", i)] = group
	}
	return byPod
}

func (e *env) wantGroups(pods cluster.Pods, want map[string]string) {
	e.t.Helper()
	e.Must(same("groups", pods.Groups(), want))
}

func (e *env) wantSizes(pods cluster.Pods, want counts) {
	e.t.Helper()
	e.Must(same("members by group", pods.CountBy(v1alpha1.LabelGroup), want))
}

// wantOn checks that a group has pods, and that all are on the nodes.
func (e *env) wantOn(pods cluster.Pods, group string, nodes []string) {
	e.t.Helper()
	in := pods.Where(func(pod *corev1.Pod) bool { return groupOf(pod) == group })
	if len(in) == 0 || len(in.Where(func(pod *corev1.Pod) bool { return !slices.Contains(nodes, pod.Spec.NodeName) })) > 0 {
		e.t.Fatalf("want the pods of %s on %v, got:%s", group, nodes, in)
	}
}

// replay calls check on the namespace's bound pods after each change so far.
func (e *env) replay(check func(cluster.Pods) error) {
	e.t.Helper()
	pods := cluster.Pods{}
	for _, version := range e.history() {
		if pod := version.Object; version.Deleted {
			delete(pods, pod.Name)
		} else if cluster.IsBound(pod) {
			pods[pod.Name] = pod
		}
		if err := check(pods); err != nil {
			e.t.Fatalf("at revision %d: %v%s", version.Revision, err, pods)
		}
	}
}

// wantNeverMixed checks that no node has ever had a pod without a group, or
// pods of two groups.
func (e *env) wantNeverMixed() {
	e.t.Helper()
	e.replay(func(pods cluster.Pods) error {
		holders := map[string]string{}
		for _, pod := range pods {
			node := pod.Spec.NodeName
			if groupOf(pod) == "" || holders[node] != "" && holders[node] != groupOf(pod) {
				return fmt.Errorf("%s has group %q on node %s, which %q holds", pod.Name, groupOf(pod), node, holders[node])
			}
			holders[node] = groupOf(pod)
		}
		return nil
	})
}

// wantNeverMoved checks that no pod name has ever been bound in two groups.
func (e *env) wantNeverMoved() {
	e.t.Helper()
	first := map[string]string{}
	e.replay(func(pods cluster.Pods) error {
		for name, group := range pods.Groups() {
			if was, seen := first[name]; seen && was != group {
				return fmt.Errorf("%s moved from %q to %q", name, was, group)
			}
			first[name] = group
		}
		return nil
	})
}

// asBound returns the first version of a pod that had a node.
func (e *env) asBound(pod *corev1.Pod) *corev1.Pod {
	e.t.Helper()
	for _, version := range e.history() {
		if version.Object.UID == pod.UID && cluster.IsBound(version.Object) {
			return version.Object
		}
	}
	e.t.Fatalf("pod %s was never bound", pod.Name)
	return nil
}

func seedsIn(pods cluster.Pods) cluster.Pods { return pods.Where(cluster.IsSeed) }

// waitSeeds waits until exactly these pods have the mark, bound or not.
func (e *env) waitSeeds(names ...string) cluster.Pods {
	e.t.Helper()
	slices.Sort(names)
	return e.WaitPods(func(pods cluster.Pods) error { return same("seeds", seedsIn(pods).Names(), names) })
}

func (e *env) waitSeedsByGroup(want counts) cluster.Pods {
	e.t.Helper()
	return seedsIn(e.WaitPods(func(pods cluster.Pods) error {
		return same("seeds by group", seedsIn(pods).CountBy(v1alpha1.LabelGroup), want)
	}))
}

// everSeeds returns the name of each pod that has run with the mark. A name
// is repeated if several of its pods have.
func (e *env) everSeeds() []string {
	e.t.Helper()
	names := map[types.UID]string{}
	e.replay(func(pods cluster.Pods) error {
		for _, pod := range seedsIn(pods) {
			names[pod.UID] = pod.Name
		}
		return nil
	})
	return slices.Sorted(maps.Values(names))
}

// waitSlotsMatch waits until the stored slots are those of the marked pods.
func (e *env) waitSlotsMatch() {
	e.t.Helper()
	e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
		slots, marked := map[string]types.UID{}, map[string]types.UID{}
		for _, slot := range policy.Status.SeedSlots {
			slots[slot.Name] = slot.UID
		}
		for name, pod := range seedsIn(e.Pods()) {
			marked[name] = pod.UID
		}
		return same("seed slots", slots, marked)
	})
}

// waitReadyCount waits until the status counts n Ready members, which shows
// that the scheduler has seen them.
func (e *env) waitReadyCount(n int32) *v1alpha1.IsolationPolicy {
	e.t.Helper()
	return e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
		var ready int32
		for _, group := range policy.Status.Groups {
			ready += group.Ready
		}
		return same("Ready members", ready, n)
	})
}

func (e *env) waitAnnotated(key, value string, pods ...string) {
	e.t.Helper()
	for _, pod := range pods {
		e.Eventually(func() error { return same(key+" on the claim of "+pod, e.Claim(pod).Annotations[key], value) })
	}
}

func (e *env) waitEvent(pod, reason, phrase string) {
	e.t.Helper()
	e.Eventually(func() error {
		events, err := e.Cluster.Client.CoreV1().Events(e.Namespace).List(e.t.Context(), metav1.ListOptions{})
		if err != nil || slices.ContainsFunc(events.Items, func(event corev1.Event) bool {
			return event.InvolvedObject.Name == pod && event.Reason == reason && strings.Contains(event.Message, phrase)
		}) {
			return err
		}
		return fmt.Errorf("pod %s has no %s event that says %q", pod, reason, phrase)
	})
}

// waitGauge waits for the value of one of the namespace's metrics.
func (e *env) waitGauge(name string, want float64, labels ...string) {
	e.t.Helper()
	e.Eventually(func() error {
		metrics, err := shared.scheduler.Metrics(e.t.Context())
		if err != nil {
			return err
		}
		got, found := metrics.Sum(name, append(labels, fmt.Sprintf("namespace=%q", e.Namespace))...)
		if !found {
			return fmt.Errorf("there is no metric %s", name)
		}
		return same(name, got, want)
	})
}

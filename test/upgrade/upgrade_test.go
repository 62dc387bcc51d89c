// Package upgrade starts the scheduler on what each earlier release stored.
package upgrade

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/manifests"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const (
	namespace = "upgrade"
	// rolling is the policy, and the StatefulSet, that a snapshot has on their way to nextImage.
	rolling   = "rolling"
	nextImage = "example.com/never-pulled:2"
)

func isRolling(pod *corev1.Pod) bool { return policyOf(pod) == rolling }

func TestUpgradeKeepsGroupsAndSeeds(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no snapshot: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			e := startCluster(t)
			stored := loadSnapshot(t, e, path)
			before := stored.pods()
			ready := before.Where(cluster.IsReady).Names()
			e.SetReady(true, ready...)
			history := e.RecordPods()

			scheduler := startScheduler(t, e, nil)
			waitReported(t, e, scheduler, stored)
			for _, policy := range stored.Policies {
				e.Must(same("roster of "+policy.Name, rosterOf(e.Policy(policy.Name)), rosterOf(&policy)))
			}
			for _, version := range history() {
				pod := version.Object
				e.Must(same("labels of "+pod.Name, outputsOf(pod), outputsOf(before[pod.Name])))
			}
			if len(before.Where(isRolling)) > 0 {
				finishRollout(t, e, before.Where(isRolling), history)
				// Some metrics have no series until there has been a rollout.
				waitServesReleasedMetrics(t, e, scheduler)
				before = e.Pods()
			}

			e.DeletePods(before.Names()...)
			after := e.WaitPods(func(now cluster.Pods) error { return replaced(before, now, before.Names()...) })
			e.Must(same("groups after a restart", after.Groups(), before.Groups()))
			// With nobody Ready, only a claim's record or the founder's can give these a seed.
			waitForAnySeed(e, "ring")
			waitForAnySeed(e, "founding")
			// A mark belongs to a pod, so it may come back on another member of the group.
			e.SetReady(true, ready...)
			e.WaitPods(func(now cluster.Pods) error { return same("seeds by group", seedCounts(now), seedCounts(before)) })
			for _, version := range history() {
				pod := version.Object
				if policyOf(pod) == "founding" && cluster.IsSeed(pod) && !cluster.IsSeed(before[pod.Name]) {
					t.Fatalf("%s was marked, though the stored founder's claim survives", pod.Name)
				}
			}
			for _, policy := range stored.Policies {
				now := e.Policy(policy.Name)
				e.Must(same("UID of "+policy.Name, now.UID, policy.UID))
				e.Must(same("members of "+policy.Name, rosterOf(now).Groups, rosterOf(&policy).Groups))
			}
		})
	}
}

// startCluster starts a control plane whose pods turn Ready only when told to.
func startCluster(t *testing.T) *cluster.Env {
	c, err := cluster.Start(t.Context(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	e := c.NewEnv(t)
	// A snapshot holds the namespace's name, so it cannot be a random one.
	e.Namespace = namespace
	e.Must(c.CreateNamespace(t.Context(), namespace))
	c.Kubelet.ManualReadiness(namespace, true)
	return e
}

func startScheduler(t *testing.T, e *cluster.Env, proxy *cluster.Proxy) *cluster.Scheduler {
	// This continues the built-in configuration's last list.
	const args = "  - name: IsolationGroups\n    args: {defaultPolicy: {seeds: {mode: AtBind}}}\n"
	options := cluster.SchedulerOptions{Config: string(manifests.SchedulerConfig()) + args, Proxy: proxy, Flags: []string{"--unsafe-timer-speedup=10"}}
	scheduler, err := e.Cluster.StartScheduler(t.Context(), options)
	e.Must(err)
	e.Must(scheduler.WaitReady(t.Context()))
	return scheduler
}

// waitReported waits until the scheduler reports on every policy.
func waitReported(t *testing.T, e *cluster.Env, scheduler *cluster.Scheduler, stored snapshot) {
	e.Eventually(func() error {
		metrics, err := scheduler.Metrics(t.Context())
		if err != nil {
			return err
		}
		for _, policy := range stored.Policies {
			members, _ := metrics.Sum("bulkhead_members", fmt.Sprintf("policy=%q", policy.Name))
			if members == 0 {
				return fmt.Errorf("the scheduler counts no member of %s", policy.Name)
			}
		}
		return nil
	})
}

func waitServesReleasedMetrics(t *testing.T, e *cluster.Env, scheduler *cluster.Scheduler) {
	released, err := os.ReadFile("../compat/testdata/metrics.txt")
	e.Must(err)
	e.Eventually(func() error {
		metrics, err := scheduler.Metrics(t.Context())
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(released)) {
			name, _, _ := strings.Cut(line, "{")
			_, plain := metrics.Sum(name)
			if _, histogram := metrics.Sum(name + "_count"); !plain && !histogram {
				return fmt.Errorf("the scheduler does not serve %s", name)
			}
		}
		return nil
	})
}

func waitForAnySeed(e *cluster.Env, policy string) {
	e.WaitPods(func(pods cluster.Pods) error {
		if len(pods.Where(cluster.IsSeed).Where(func(pod *corev1.Pod) bool { return policyOf(pod) == policy })) == 0 {
			return fmt.Errorf("policy %s has no seed", policy)
		}
		return nil
	})
}

// roster is a policy's records, in no order.
type roster struct {
	Groups  map[string]string
	Slots   map[v1alpha1.SeedSlot]bool
	Founder string
}

func rosterOf(policy *v1alpha1.IsolationPolicy) roster {
	r := roster{Groups: map[string]string{}, Slots: map[v1alpha1.SeedSlot]bool{}}
	for _, member := range policy.Status.Members {
		r.Groups[member.Name] = member.Group
	}
	for _, slot := range policy.Status.SeedSlots {
		r.Slots[slot] = true
	}
	if founder := policy.Status.Founder; founder != nil {
		r.Founder = founder.Name
	}
	return r
}

func policyOf(pod *corev1.Pod) string { return pod.Labels[v1alpha1.LabelPolicy] }

func outputsOf(pod *corev1.Pod) map[string]string {
	labels := maps.Clone(pod.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return key != v1alpha1.LabelPolicy && key != v1alpha1.LabelGroup && key != v1alpha1.LabelSeed
	})
	return labels
}

func seedCounts(pods cluster.Pods) map[string]int {
	counts := map[string]int{}
	for _, pod := range pods.Where(cluster.IsSeed) {
		counts[policyOf(pod)+"/"+pod.Labels[v1alpha1.LabelGroup]]++
	}
	return counts
}

func replaced(old, now cluster.Pods, names ...string) error {
	for _, name := range names {
		if pod := now[name]; pod == nil || pod.UID == old[name].UID || !cluster.IsBound(pod) {
			return fmt.Errorf("pod %s has no bound successor", name)
		}
	}
	return nil
}

func same[T any](what string, got, want T) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

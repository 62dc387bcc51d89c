package checker_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

func TestSeedCounts(t *testing.T) {
	handOver := func(cause func(*history)) func(*history) {
		return func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r1", "a2")
			cause(h)
			h.change("db-1", seed)
		}
	}
	judge(t, v1alpha1.SeedAtBind, []story{
		{"two pods bind as seeds", checker.TooManySeeds, func(h *history) {
			h.bind("db-0", "r1", "a1", seed)
			h.bind("db-1", "r1", "a1", seed)
		}},
		{"a healthy seed gets a successor", checker.TooManySeeds, handOver(func(*history) {})},
		{"a cordoned seed hands over", "", handOver(func(h *history) { h.node("a1", corev1.NodeSpec{Unschedulable: true}) })},
		{"a seed on a node that an autoscaler drains hands over", "", handOver(func(h *history) { h.node("a1", drained()) })},
		{"a seed that is about to be rolled hands over", "", handOver(func(h *history) { h.batch("db-0") })},
		{"a terminating seed hands over", "", handOver(func(h *history) { h.change("db-0", terminating) })},
		{"a seed recovers during its hand-over", "", handOver(func(h *history) {
			h.change("db-0", unready)
			h.change("db-0", ready)
		})},
		{"one seed gets two successors", checker.TooManySeeds, func(h *history) {
			handOver(func(h *history) { h.node("a1", corev1.NodeSpec{Unschedulable: true}) })(h)
			h.run("web-0", "r1", "a2")
			h.change("web-0", seed)
		}},
		{"always comes on top", "", handOver(func(h *history) {
			h.edit(func(spec *v1alpha1.IsolationPolicySpec) { spec.Seeds.Always = []v1alpha1.PodName{"db-1"} })
		})},
		{"an unbound pod keeps a stale mark", "", func(h *history) {
			h.create("db-1")
			h.change("db-1", seed, label(v1alpha1.LabelGroup, "r1"))
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a stale mark survives a bind", checker.TooManySeeds, func(h *history) {
			h.create("db-1")
			h.change("db-1", seed)
			h.bind("db-0", "r1", "a1", seed)
			h.bind("db-1", "r1", "a1")
		}},
	})
}

func TestMarkAtBind(t *testing.T) {
	after := func(wait time.Duration) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(pod.CreationTimestamp.Add(wait)),
			}}
		}
	}
	judge(t, v1alpha1.SeedAtBind, []story{
		{"a group's first pod is marked only once it runs", checker.MissingSeed, func(h *history) {
			h.run("db-0", "r1", "a1")
			h.change("db-0", seed)
		}},
		{"only another group has a seed", checker.MissingSeed, func(h *history) {
			h.bind("db-0", "r1", "a1", seed)
			h.bind("db-1", "r2", "a2")
		}},
		{"a pod overtakes the unbound pod that has the mark", checker.MissingSeed, func(h *history) {
			h.create("db-0")
			h.change("db-0", seed, label(v1alpha1.LabelGroup, "r1"))
			h.bind("db-1", "r1", "a1", after(9*time.Second))
			h.bind("db-0", "r1", "a1")
		}},
		{"a pod gives up waiting for the seed's bind", "", func(h *history) {
			h.create("db-0")
			h.bind("db-1", "r1", "a1", after(10*time.Second))
		}},
		{"the only seed comes back unmarked", checker.MissingSeed, func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.remove("db-0")
			h.bind("db-0", "r1", "a1")
		}},
		{"a member's next pod is seen before the seed's deletion", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r1", "a1")
			h.remove("db-1")
			h.remove("db-0")
			h.bind("db-1", "r1", "a1")
		}},
		{"a bind crosses the seed's deletion", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.create("db-1")
			h.remove("db-0")
			h.bind("db-1", "r1", "a1")
		}},
		{"a running peer is next in line", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r1", "a1")
			h.remove("db-0")
			h.bind("db-0", "r1", "a1")
		}},
	})
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a bind crosses the change to AtBind", "", func(h *history) {
			h.create("db-0")
			h.edit(func(spec *v1alpha1.IsolationPolicySpec) { spec.Seeds.Mode = v1alpha1.SeedAtBind })
			h.bind("db-0", "r1", "a1")
		}},
	})
}

func TestFounding(t *testing.T) {
	// The API shows no difference between them, though only db-1 has data.
	retainTwo := func(h *history) {
		h.run("db-1", "r2", "a2", seed)
		h.bind("db-0", "r1", "a1")
		h.reattach("db-0")
		h.reattach("db-1")
	}
	restoreTwo := func(h *history) {
		h.run("db-0", "r1", "a1", seed)
		h.run("db-1", "r2", "a2")
		h.restore("db-0", "a1")
		h.restore("db-1", "a2")
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"an empty disk is marked beside a Ready pod", checker.EmptySeed, func(h *history) {
			h.bind("db-0", "r1", "a1", seed)
			h.change("db-0", ready)
			h.bind("db-1", "r2", "a2", seed)
		}},
		{"a wiped founder is marked while an absent member has data", checker.EmptySeed, func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r2", "a2")
			h.remove("db-1")
			h.wipe("db-0")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a member with data is marked at bind", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r2", "a2")
			h.remove("db-0")
			h.remove("db-1")
			h.bind("db-1", "r2", "a2", seed)
		}},
		{"a member with data relieves a seed that is down", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r1", "a2")
			h.remove("db-1")
			h.change("db-0", unready)
			h.bind("db-1", "r1", "a2", seed)
		}},
		{"a second pod founds while the first is away", checker.TwoFounders, func(h *history) {
			h.bind("db-0", "r1", "a1", seed)
			h.remove("db-0")
			h.bind("db-1", "r2", "a2", seed)
		}},
		{"the founder returns to its claim", "", func(h *history) {
			h.bind("db-0", "r1", "a1", seed)
			h.remove("db-0")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"an empty disk founds beside a retained volume", checker.EmptySeed, func(h *history) {
			h.run("db-1", "r2", "a2", seed)
			h.reattach("db-1")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a member is marked on its retained volume", "", func(h *history) {
			h.run("db-1", "r2", "a2", seed)
			h.reattach("db-1")
			h.bind("db-1", "r2", "a2", seed)
		}},
		{"a mark on a retained volume crosses another's turning Ready", "", func(h *history) {
			retainTwo(h)
			h.create("db-0")
			h.run("db-1", "r2", "a2")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a retained volume that never had data is marked once the cluster is back", checker.EmptySeed, func(h *history) {
			retainTwo(h)
			h.run("db-1", "r2", "a2")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a restored claim is marked while another member has its own volume", checker.EmptySeed, func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.run("db-1", "r2", "a2")
			h.remove("db-1")
			h.restore("db-0", "a1")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a whole cluster is restored", "", func(h *history) {
			restoreTwo(h)
			h.bind("db-0", "r1", "a1", seed)
			h.bind("db-1", "r2", "a2", seed)
		}},
		{"a restored member's mark crosses another's turning Ready", "", func(h *history) {
			restoreTwo(h)
			h.create("db-0")
			h.run("db-1", "r2", "a2", seed)
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"a restored member is marked once the cluster is back", checker.EmptySeed, func(h *history) {
			restoreTwo(h)
			h.run("db-1", "r2", "a2", seed)
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"an empty disk founds beside a restored claim", checker.EmptySeed, func(h *history) {
			h.run("db-1", "r2", "a2", seed)
			h.restore("db-1", "a2")
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"an empty disk founds beside data from before the policy", checker.EmptySeed, func(h *history) {
			h.runOutside("db-1", "a2")
			h.recreatePolicy()
			h.bind("db-0", "r1", "a1", seed)
		}},
		{"the role passes on once all data is gone", "", func(h *history) {
			h.run("db-0", "r1", "a1", seed)
			h.wipe("db-0")
			h.bind("db-1", "r2", "a2", seed)
		}},
	})
}

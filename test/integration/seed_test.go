package integration

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// bothModes runs a test under AtBind and under AfterReady.
func bothModes(t *testing.T, test func(*testing.T, *v1alpha1.Seeds)) {
	t.Helper()
	for _, seeds := range []*v1alpha1.Seeds{atBind(), afterReady()} {
		t.Run(string(seeds.Mode), func(t *testing.T) { test(t, seeds) })
	}
}

// deployOneGroup starts Ready members, each on its own node of one group, and
// returns the seed.
func (e *env) deployOneGroup(seeds *v1alpha1.Seeds, w cluster.Workload) *corev1.Pod {
	e.t.Helper()
	e.AddNodes(int(w.Replicas), cluster.Node{Zone: "a"})
	e.deploy(spec{Seeds: seeds}, w)
	e.waitReadyCount(w.Replicas)
	marked := e.waitSeedsByGroup(counts{"a": 1})
	return marked[marked.Names()[0]]
}

// waitHandOver waits until the group's one seed is no longer the old one.
func (e *env) waitHandOver(old *corev1.Pod) *corev1.Pod {
	e.t.Helper()
	marked := seedsIn(e.WaitPods(func(pods cluster.Pods) error {
		if names := seedsIn(pods).Names(); len(names) != 1 || names[0] == old.Name {
			return fmt.Errorf("the seeds are %v, want one that is not %s", names, old.Name)
		}
		return nil
	}))
	return marked[marked.Names()[0]]
}

// wantNeverSeedless checks that no group lost its last seed while it had a
// Ready member that was not terminating.
func (e *env) wantNeverSeedless() {
	e.t.Helper()
	seeded := map[string]bool{}
	e.replay(func(pods cluster.Pods) error {
		marked := seedsIn(pods).CountBy(v1alpha1.LabelGroup)
		for group := range marked {
			seeded[group] = true
		}
		for _, pod := range pods.Where(cluster.IsReady) {
			if group := groupOf(pod); seeded[group] && marked[group] == 0 && pod.DeletionTimestamp == nil {
				return fmt.Errorf("group %s has no seed", group)
			}
		}
		return nil
	})
}

func TestABurstGetsExactlyItsSeedsAtBind(t *testing.T) {
	e := parallel(t)
	for _, zone := range []string{"a", "b", "c"} {
		e.AddNodes(2, cluster.Node{Zone: zone, Region: "east"})
	}
	_, err := shared.Client.CoreV1().Services(e.Namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "seeds"},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{v1alpha1.LabelPolicy: db, v1alpha1.LabelSeed: "true"}},
	}, metav1.CreateOptions{})
	e.Must(err)
	e.deploy(spec{Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind, PerGroup: 2}}, members(30))

	pods := e.WaitReady(30)
	marked := seedsIn(pods)
	e.Must(same("seeds by group", marked.CountBy(v1alpha1.LabelGroup), counts{"a": 2, "b": 2, "c": 2}))
	e.Must(same("pods that were ever seeds", e.everSeeds(), marked.Names()))
	for _, pod := range pods {
		first := e.asBound(pod)
		e.Must(same("labels of "+pod.Name+" when bound", first.Labels, pod.Labels))
		e.Must(same("zone of "+pod.Name, first.Labels[corev1.LabelTopologyZone], groupOf(pod)))
		e.Must(same("region of "+pod.Name, first.Labels[corev1.LabelTopologyRegion], "east"))
	}
	e.Eventually(func() error {
		list, err := shared.Client.DiscoveryV1().EndpointSlices(e.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=seeds"})
		if err != nil {
			return err
		}
		var listed []string
		for _, slice := range list.Items {
			for _, endpoint := range slice.Endpoints {
				listed = append(listed, endpoint.TargetRef.Name)
			}
		}
		slices.Sort(listed)
		return same("endpoints", listed, marked.Names())
	})
	e.waitEvent(marked.Names()[0], "SeedMarked", "free slot")
}

// How many slots ride with the deal depends on how many seeds are reserved by then.
func TestABacklogsDealIsStoredWithItsFirstSlot(t *testing.T) {
	e := alone(t)
	e.AddZones(1, "a", "b", "c")
	policies, err := cluster.Record[*v1alpha1.IsolationPolicy](t.Context(), shared.Policies(e.Namespace))
	e.Must(err)
	e.deploy(spec{Seeds: atBind()}, members(30))
	e.WaitPods(func(pods cluster.Pods) error { return same("pods", len(pods), 30) })

	e.startLeader()
	e.WaitReady(30)
	versions, err := policies.Versions(t.Context())
	e.Must(err)
	for _, version := range versions {
		if status := version.Object.Status; len(status.Members) > 0 {
			e.Must(same("entries of the first roster", len(status.Members), 30))
			if len(status.SeedSlots) == 0 {
				t.Error("the first roster was stored without a seed's slot")
			}
			return
		}
	}
	t.Error("no roster was stored")
}

func TestASeedThatLosesItsDiskReturnsUnmarked(t *testing.T) {
	e := parallel(t)
	old := e.deployOneGroup(afterReady(), withDisks(3))

	returned := e.replaceDisks(old.Name)[old.Name]
	successor := e.waitHandOver(old)
	e.WaitReady(3)
	e.waitReadyCount(3)
	e.waitSeeds(successor.Name)
	e.Must(same("marked when bound", cluster.IsSeed(e.asBound(returned)), false))
}

func TestAFlappingSeedKeepsItsMark(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := parallel(t)
		seed := e.deployOneGroup(seeds, withDisks(3))
		for range 3 {
			e.SetReady(false, seed.Name)
			e.waitReadyCount(2)
			e.SetReady(true, seed.Name)
			e.waitReadyCount(3)
		}
		e.Must(same("pods that were ever seeds", e.everSeeds(), []string{seed.Name}))
		e.wantNeverSeedless()
	})
}

func TestAnAilingSeedHandsOver(t *testing.T) {
	for name, ail := range map[string]func(*env, *corev1.Pod){
		"unready": func(e *env, seed *corev1.Pod) {
			e.EditPolicy(db, func(s *spec) { s.Seeds.UnreadySeconds = 2 })
			e.SetReady(false, seed.Name)
		},
		"terminating": func(e *env, seed *corev1.Pod) {
			e.Cluster.Kubelet.HoldTerminating(e.Namespace, true)
			e.t.Cleanup(func() { e.Cluster.Kubelet.HoldTerminating(e.Namespace, false) })
			e.DeletePods(seed.Name)
		},
		"cordoned":    func(e *env, seed *corev1.Pod) { e.cordon(true, seed.Spec.NodeName) },
		"maintenance": func(e *env, seed *corev1.Pod) { e.labelNode(seed.Spec.NodeName, v1alpha1.LabelMaintenance, "true") },
	} {
		t.Run(name, func(t *testing.T) {
			bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
				e := parallel(t)
				old := e.deployOneGroup(seeds, members(3))
				ail(e, old)
				successor := e.waitHandOver(old)
				e.wantNeverSeedless()
				e.waitEvent(successor.Name, "SeedMarked", "Ready")
				e.waitEvent(old.Name, "SeedHandedOver", "No longer a seed")
			})
		})
	}
}

func TestAFailedSeedLosesItsMark(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a")
	e.CreatePolicy(db, spec{Seeds: atBind()})
	// No controller deletes a pod that has no owner.
	for i, name := range []string{"x", "y"} {
		e.CreatePod(cluster.Workload{Name: name, Policy: db})
		e.WaitReady(i + 1)
	}
	e.waitSeeds("x")

	e.Must(e.Cluster.Kubelet.Fail(t.Context(), e.Namespace, "x"))
	e.waitSeeds("y")
}

func TestAnUnreadySeedWithNoSuccessor(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := parallel(t)
		e.AddZones(1, "a", "b")
		e.deploy(spec{Seeds: seeds}, withDisks(3))
		e.waitReadyCount(3)
		marked := e.waitSeedsByGroup(counts{"a": 1, "b": 1}).Names()
		inA := slices.DeleteFunc(marked, func(name string) bool { return name == "db-1" })[0]

		// The hand-over in a shows that the time of db-1, alone in b, is up too.
		e.SetReady(false, "db-1", inA)
		e.EditPolicy(db, func(s *spec) { s.Seeds.UnreadySeconds = 1 })
		successor := map[string]string{"db-0": "db-2", "db-2": "db-0"}[inA]
		if seeds.Mode == v1alpha1.SeedAtBind {
			e.waitSeeds("db-1", successor)
			return
		}
		e.waitSeeds(successor)
		e.WaitCondition(db, v1alpha1.ConditionSeeded, metav1.ConditionFalse, "b")
		e.waitGauge("bulkhead_groups_without_seeds", 1)
	})
}

func TestSeedsFollowThePolicy(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := parallel(t)
		first := e.deployOneGroup(seeds, members(4))

		e.EditPolicy(db, func(s *spec) { s.Seeds.PerGroup = 3 })
		if three := e.waitSeedsByGroup(counts{"a": 3}); three[first.Name] == nil {
			t.Errorf("the healthy seed %s was replaced", first.Name)
		}
		e.EditPolicy(db, func(s *spec) { s.Seeds.PerGroup = 2 })
		e.waitSeedsByGroup(counts{"a": 2})
		e.Must(same("pods that were ever seeds", len(e.everSeeds()), 3))

		e.EditPolicy(db, func(s *spec) { s.Seeds = nil })
		e.waitSeeds()
		e.waitSlotsMatch()
	})
}

// The mark of db-0 is written, and then its bind never goes through.
func TestAFailedBindLeaksNoSlot(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := parallel(t)
		e.AddZones(2, "a")
		fault := e.inject(shared.proxy, cluster.Rule{Resource: "pods/binding", Name: "db-0", Action: cluster.Hold, Times: 1})
		e.deploy(spec{Seeds: seeds}, withDisks(1))
		e.waitHits(fault, 1)
		e.waitSeeds("db-0")
		e.Scale(db, 2)
		e.WaitBound(1)

		failing := e.inject(shared.proxy, cluster.Rule{Resource: "pods/binding", Name: "db-0", Action: cluster.Fail})
		e.DeletePods("db-0")
		fault.Release()
		e.waitHits(failing, 1)
		e.waitSeeds("db-1")
		failing.Release()
		e.WaitReady(2)
		e.waitSlotsMatch()
		e.Must(same("pods that ran as seeds", e.everSeeds(), []string{"db-1"}))
	})
}

func TestAMarkIsTakenBackAfterAFailedBind(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := parallel(t)
		nodes := e.AddZones(1, "a")["a"]
		fault := e.inject(shared.proxy, cluster.Rule{Resource: "pods/binding", Action: cluster.Fail})
		e.deploy(spec{Seeds: seeds}, withDisks(1))
		e.waitHits(fault, 1)
		e.cordon(true, nodes...)
		e.WaitPending("db-0", "maintenance")
		e.waitSeeds()
		e.waitSlotsMatch()

		fault.Release()
		e.cordon(false, nodes...)
		e.Must(same("marked when bound", cluster.IsSeed(e.asBound(e.WaitBound(1)["db-0"])), true))
	})
}

func TestARefusedMarkHoldsUpNoOtherGroup(t *testing.T) {
	e, _ := unready(t)
	e.deploy(spec{Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAfterReady, Bootstrap: v1alpha1.BootstrapJoin}}, withDisks(3))
	names := e.WaitBound(3).Names()
	refusal := e.inject(shared.proxy, cluster.Rule{Resource: "pods", Name: "db-0", Action: cluster.Fail})
	e.SetReady(true, names...)
	e.waitSeeds("db-1", "db-2")

	refusal.Release()
	e.waitSeeds(names...)
}

func TestADeadLeaderLeaksNoSlot(t *testing.T) {
	bothModes(t, func(t *testing.T, seeds *v1alpha1.Seeds) {
		e := alone(t)
		nodes := e.AddZones(2, "a")["a"]
		e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
		leader, _ := e.startPair()
		held := e.inject(leader.proxy, cluster.Rule{Resource: "pods/binding", Action: cluster.Hold})
		w := members(1)
		w.Disk = cluster.LocalClass
		e.deploy(spec{Seeds: seeds}, w)
		e.waitHits(held, 1)
		e.waitSeeds("db-0")

		// db-0 is left with the mark, and its disk's node takes it no more.
		leader.Kill()
		diskNode := e.Claim("db-0").Annotations["volume.kubernetes.io/selected-node"]
		e.cordon(true, diskNode)
		e.Scale(db, 2)
		e.WaitBound(1)
		e.waitSeeds("db-1")
		e.waitSlotsMatch()

		e.cordon(false, nodes...)
		e.WaitBound(2)
		e.Must(same("pods that ran as seeds", e.everSeeds(), []string{"db-1"}))
	})
}

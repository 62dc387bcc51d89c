package integration

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestAliasedGroupsShareAZoneButNoHost(t *testing.T) {
	for _, profile := range []string{"bulkhead", minimalProfile} {
		t.Run(profile, func(t *testing.T) {
			e := parallel(t)
			zones := e.AddZones(4, "a", "b")
			w := members(7)
			w.Scheduler = profile
			e.deploy(spec{Groups: racks(2, "a", "a", "a"), Seeds: atBind()}, w)

			pods := e.WaitBound(6)
			e.WaitPending("db-6", `policy "db"`, "every group is full")
			e.wantGroups(pods, inOrder("rack1", "rack2", "rack3", "rack1", "rack2", "rack3"))
			for _, group := range []string{"rack1", "rack2", "rack3"} {
				e.wantOn(pods, group, zones["a"])
			}
			e.waitSeedsByGroup(counts{"rack1": 1, "rack2": 1, "rack3": 1})

			e.EditPolicy(db, func(s *spec) { s.Groups[1].NumInstances = 3 })
			e.wantSizes(e.WaitBound(7), counts{"rack1": 2, "rack2": 3, "rack3": 2})
			e.wantNeverMixed()
		})
	}
}

func TestNoGroupIsStarvedOfAHost(t *testing.T) {
	e := parallel(t)
	e.AddNodes(3, cluster.Node{})
	e.deploy(spec{Groups: racks(0, "", "", "")}, members(9))

	e.wantSizes(e.WaitReady(9), counts{"rack1": 3, "rack2": 3, "rack3": 3})
	e.wantNeverMixed()
}

func TestAGroupLeavesTheOnlyHostOfAnother(t *testing.T) {
	e := parallel(t)
	nodes := e.AddNodes(3, cluster.Node{})
	groups := racks(0, "", "")
	groups[1].Hostnames = []v1alpha1.Name{v1alpha1.Name(nodes[0])}
	w := members(8)
	w.Ordered = true
	e.deploy(spec{Groups: groups}, w)

	pods := e.WaitBound(8)
	e.wantOn(pods, "rack1", nodes[1:])
	e.wantOn(pods, "rack2", nodes[:1])
}

func TestAGroupSpreadsOverItsShareOfHosts(t *testing.T) {
	e := parallel(t)
	e.AddNodes(6, cluster.Node{})
	e.deploy(spec{Groups: racks(0, "", "")}, members(6))

	hosts := map[string]bool{}
	for _, pod := range e.WaitBound(6) {
		hosts[pod.Spec.NodeName] = true
	}
	e.Must(same("hosts in use", len(hosts), 6))
}

func TestGroupsSelectNodesByAnyLabel(t *testing.T) {
	e := parallel(t)
	want := map[string][]string{
		"region": e.AddNodes(1, cluster.Node{Region: "east"}),
		"host":   e.AddNodes(1, cluster.Node{}),
		"custom": e.AddNodes(1, cluster.Node{Zone: "x", Labels: map[string]string{"example.com/rack": "r1"}}),
		"beta":   e.AddNodes(1, cluster.Node{Labels: map[string]string{corev1.LabelFailureDomainBetaZone: "old"}}),
		"both":   e.AddNodes(1, cluster.Node{Zone: "new", Labels: map[string]string{corev1.LabelFailureDomainBetaZone: "old"}}),
	}
	// Each of these meets only one of the two fields of "custom".
	e.AddNodes(1, cluster.Node{Zone: "x"})
	e.AddNodes(1, cluster.Node{Zone: "y", Labels: map[string]string{"example.com/rack": "r1"}})
	e.deploy(spec{Isolation: v1alpha1.Isolation{Mode: v1alpha1.IsolationNone}, Groups: []v1alpha1.Group{
		{Name: "region", Regions: []v1alpha1.Name{"west", "east"}},
		{Name: "host", Hostnames: []v1alpha1.Name{v1alpha1.Name(want["host"][0])}},
		{Name: "custom", Zones: []v1alpha1.Name{"x"}, NodeAffinityTerms: []v1alpha1.NodeAffinityTerm{{Key: "example.com/rack", Values: []v1alpha1.Name{"r1"}}}},
		{Name: "beta", Zones: []v1alpha1.Name{"old"}},
		{Name: "both", Zones: []v1alpha1.Name{"new"}},
	}}, members(15))

	pods := e.WaitBound(15)
	for group, nodes := range want {
		e.wantOn(pods, group, nodes)
	}
	e.Must(same("zone labels", pods.CountBy(corev1.LabelTopologyZone), counts{"": 6, "x": 3, "old": 3, "new": 3}))
	e.Must(same("region labels", pods.CountBy(corev1.LabelTopologyRegion), counts{"": 12, "east": 3}))
}

func TestGroupsAreDiscovered(t *testing.T) {
	for name, tc := range map[string]struct {
		groupBy v1alpha1.LabelKey
		want    counts
	}{
		"by zone":          {want: counts{"a": 2, "b": 2}},
		"by another label": {groupBy: "example.com/rack", want: counts{"r1": 4}},
		"label on no node": {groupBy: "example.com/absent", want: counts{v1alpha1.DefaultGroup: 4}},
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.AddNodes(1, cluster.Node{Zone: "a", Labels: map[string]string{"example.com/rack": "r1"}})
			e.AddNodes(1, cluster.Node{Zone: "b"})
			e.AddNodes(1, cluster.Node{Zone: "tainted", Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}})
			e.deploy(spec{GroupBy: tc.groupBy}, members(4))
			e.wantSizes(e.WaitBound(4), tc.want)
		})
	}
}

func TestIsolationByAnotherKey(t *testing.T) {
	e := parallel(t)
	for _, chassis := range []string{"c1", "c2"} {
		e.AddNodes(3, cluster.Node{Labels: map[string]string{"example.com/chassis": chassis}})
	}
	e.AddNodes(2, cluster.Node{})
	e.deploy(spec{Groups: racks(0, "", ""), Isolation: v1alpha1.Isolation{TopologyKey: "example.com/chassis"}}, members(8))

	pairs := map[[2]string]bool{}
	for _, pod := range e.WaitBound(8) {
		chassis := e.Node(pod.Spec.NodeName).Labels["example.com/chassis"]
		if chassis == "" {
			t.Errorf("%s is on a node that lacks the topology key", pod.Name)
		}
		pairs[[2]string{groupOf(pod), chassis}] = true
	}
	e.Must(same("pairs of group and chassis", len(pairs), 2))
	e.WaitCondition(db, v1alpha1.ConditionIsolated, metav1.ConditionTrue, "example.com/chassis")
}

func TestIsolationCanBeTurnedOff(t *testing.T) {
	e := parallel(t)
	e.AddNodes(1, cluster.Node{})
	e.deploy(spec{Groups: racks(0, "", "", "")}, members(3))
	e.WaitBound(1)
	e.WaitCondition(db, v1alpha1.ConditionPlaced, metav1.ConditionFalse, "rack")

	e.EditPolicy(db, func(s *spec) { s.Isolation.Mode = v1alpha1.IsolationNone })
	e.wantSizes(e.WaitBound(3), counts{"rack1": 1, "rack2": 1, "rack3": 1})
}

func TestPoliciesIgnoreEachOther(t *testing.T) {
	e := parallel(t)
	e.AddNodes(2, cluster.Node{})
	for _, name := range []string{"one", "two"} {
		e.CreatePolicy(name, spec{Groups: []v1alpha1.Group{{Name: v1alpha1.Name(name + "-a")}, {Name: v1alpha1.Name(name + "-b")}}})
		e.CreateStatefulSet(cluster.Workload{Name: name, Policy: name, Replicas: 2})
	}
	e.wantSizes(e.WaitBound(4), counts{"one-a": 1, "one-b": 1, "two-a": 1, "two-b": 1})
}

func TestAnAbsentMemberKeepsTheHostOfItsDisk(t *testing.T) {
	e := parallel(t)
	e.AddNodes(2, cluster.Node{})
	w := members(2)
	w.Disk = cluster.LocalClass
	e.deploy(spec{Groups: racks(0, "", "")}, w)
	before := e.WaitBound(2)
	e.scaleAndWait(1)

	e.CreatePod(cluster.Workload{
		Name: "extra", Policy: db, Labels: map[string]string{v1alpha1.LabelRequestedGroup: "rack1"},
		NodeSelector: map[string]string{corev1.LabelHostname: before["db-1"].Spec.NodeName},
	})
	e.WaitPending("extra", `"rack2"`)

	e.Scale(db, 2)
	e.Must(same("node of db-1", e.WaitBound(2)["db-1"].Spec.NodeName, before["db-1"].Spec.NodeName))
}

func TestAPodThatIsDeletedDuringItsBindKeepsTheHostOfItsNewDisk(t *testing.T) {
	e := parallel(t)
	e.AddNodes(1, cluster.Node{})
	w := members(1)
	w.Disk = cluster.LocalClass
	e.deploy(spec{Groups: racks(0, "", "")}, w)
	e.WaitReady(1)
	choice := e.inject(shared.proxy, cluster.Rule{Resource: "persistentvolumeclaims", BodyContains: "selected-node", Action: cluster.Hold})
	e.DeleteDisks("db-0")
	e.waitHits(choice, 1)
	e.Scale(db, 0)
	e.WaitPods(func(pods cluster.Pods) error { return same("the pods", len(pods), 0) })

	other := cluster.Workload{Name: "other", Policy: db, Replicas: 1, Labels: map[string]string{v1alpha1.LabelRequestedGroup: "rack2"}}
	e.CreateStatefulSet(other)
	e.WaitPending("other-0", `"rack1"`)

	// With no disk there after all, the host is soon free.
	e.DeleteDisks("db-0")
	choice.Release()
	e.WaitBound(1)
}

func TestPodsWaitForTheirPolicy(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	e.CreateStatefulSet(members(2))
	for _, name := range []string{"db-0", "db-1"} {
		e.WaitPending(name, `policy "db"`, "no such IsolationPolicy")
	}

	e.CreatePolicy(db, spec{})
	e.wantGroups(e.WaitBound(2), inOrder("a", "b"))
}

func TestAPodWithNoPolicyIsScheduledAsUsual(t *testing.T) {
	e := parallel(t)
	e.AddNodes(1, cluster.Node{})
	e.deploy(spec{Seeds: atBind()}, members(1))
	e.CreatePod(cluster.Workload{Name: "plain"})

	pods := e.WaitBound(2)
	e.Must(same("labels", pods["plain"].Labels, map[string]string{cluster.LabelApp: "plain"}))
}

func TestLabelsOnAnUnboundPodAreNotTrusted(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	w := members(6)
	w.Labels = map[string]string{v1alpha1.LabelGroup: "b", v1alpha1.LabelSeed: "true", corev1.LabelTopologyRegion: "forged"}
	e.deploy(spec{Seeds: atBind()}, w)

	pods := e.WaitBound(6)
	e.wantGroups(pods, inOrder("a", "b", "a", "b", "a", "b"))
	e.Must(same("regions", pods.CountBy(corev1.LabelTopologyRegion), counts{"": 6}))
	e.waitSeedsByGroup(counts{"a": 1, "b": 1})
	e.Must(same("pods that ran as seeds", len(e.everSeeds()), 2))
}

func TestTheProfileGivesWorkloadsAPolicy(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	e.CreateStatefulSet(cluster.Workload{Name: db, Replicas: 4, Scheduler: defaultingProfile})
	e.CreateDeployment(cluster.Workload{Name: "web.v1", Replicas: 2, Scheduler: defaultingProfile})
	e.CreatePod(cluster.Workload{Name: "plain", Scheduler: defaultingProfile})

	pods := e.WaitBound(7)
	e.wantSizes(pods, counts{"a": 3, "b": 3, "": 1})
	e.Must(same("seeds", len(seedsIn(pods)), 4))
	e.Must(same("members of statefulset-db", pods.CountBy(v1alpha1.LabelPolicy)["statefulset-db"], 4))

	e.DeleteStatefulSet(db)
	e.Eventually(func() error {
		list, err := shared.Policies(e.Namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		ofSet := slices.ContainsFunc(list.Items, func(p v1alpha1.IsolationPolicy) bool { return p.Name == "statefulset-db" })
		return same("only the Deployment's policy is left", len(list.Items) == 1 && !ofSet, true)
	})
}

package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (c *cluster) podsOn(node string) (names []string) {
	for _, pod := range c.pods {
		if pod.Spec.NodeName == node {
			names = append(names, pod.Name)
		}
	}
	return names
}

// However a pool is retired, and whichever allowed node each member takes,
// a new pool of the same size seats everyone.
func TestAReplacedPoolSeatsEveryone(t *testing.T) {
	retirements := map[string]func(*cluster, *corev1.Node){
		"cordon":      func(_ *cluster, n *corev1.Node) { n.Spec.Unschedulable = true },
		"label":       func(_ *cluster, n *corev1.Node) { n.Labels[v1alpha1.LabelMaintenance] = "true" },
		"drain taint": func(_ *cluster, n *corev1.Node) { taint(n, "karpenter.sh/disrupted") },
		"own taint":   func(_ *cluster, n *corev1.Node) { taint(n, "example.com/retired") },
		"template": func(c *cluster, _ *corev1.Node) {
			c.sets[0].Spec.Template.Spec.NodeSelector = map[string]string{"pool": "new"}
		},
		"nodePlacement": func(c *cluster, _ *corev1.Node) { c.spec.NodePlacement.NodeSelector = v1alpha1.Labels{"pool": "new"} },
		"deletion": func(c *cluster, n *corev1.Node) {
			c.nodes = slices.DeleteFunc(c.nodes, func(other *corev1.Node) bool { return other == n })
		},
	}
	for how, retire := range retirements {
		t.Run(how, rapid.MakeCheck(func(t *rapid.T) {
			groups, each := rapid.IntRange(2, 3).Draw(t, "groups"), rapid.IntRange(1, 2).Draw(t, "hosts a group")
			c := newCluster("")
			c.groups(strings.Join([]string{"x", "y", "z"}[:groups], " "))
			c.defaultSeats = rapid.IntRange(1, 3).Draw(t, "seats")
			perHost := rapid.IntRange(1, c.defaultSeats).Draw(t, "members a host")
			names := ordinals("db", groups*each*perHost)
			c.set("db", len(names))
			for i := range groups * each {
				c.addNodes(fmt.Sprint("a", i))
			}
			placed, old := strings.Fields(c.schedule(strings.Join(names, " "))), slices.Clone(c.nodes)
			disk := rapid.IntRange(0, 2).Draw(t, "disk")
			for i, name := range names {
				c.disk(name, placed[i][:disk])
			}
			for _, node := range old {
				c.addNodes("an" + node.Name)
				c.node("an" + node.Name).Labels["pool"] = "new"
				retire(c, node)
			}
			for _, name := range rapid.Permutation(names).Draw(t, "order") {
				if c.delete(name); disk == 2 {
					c.removeDisk(name)
				}
				nodes, options := c.feasible(name)
				if len(nodes) == 0 {
					t.Fatalf("with %v, %s has no node: %s", seatsOf(c.plan()), name, c.allowed(name))
				}
				// Members that a local disk holds back ask only for a first host, and Score does the rest.
				node := nodes[0]
				if disk < 2 {
					node = rapid.SampledFrom(nodes).Draw(t, "node")
				}
				group, _ := options.Check(node)
				c.run(name, node, group)
			}
		}))
	}
}

// With no sign that the other old hosts will go, Score still leaves each
// group its part of the new pool.
func TestAPoolThatIsDrainedOneCordonAtATimeSeatsEveryone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups, each := rapid.IntRange(2, 3).Draw(t, "groups"), rapid.IntRange(1, 3).Draw(t, "hosts a group")
		c := newCluster("")
		c.groups(strings.Join([]string{"x", "y", "z"}[:groups], " "))
		perHost := rapid.IntRange(1, 3).Draw(t, "members a host")
		c.defaultSeats = perHost + rapid.IntRange(0, 2).Draw(t, "spare seats")
		names := ordinals("db", groups*each*perHost)
		c.set("db", len(names))
		for i := range groups * each {
			c.addNodes(fmt.Sprint("a", i))
		}
		c.schedule(strings.Join(names, " "))
		old := rapid.Permutation(c.nodes).Draw(t, "order")
		for _, node := range old {
			c.addNodes("b" + node.Name)
		}
		for _, node := range old {
			evicted := strings.Join(c.podsOn(node.Name), " ")
			node.Spec.Unschedulable = true
			c.delete(evicted)
			if placed := c.schedule(evicted); strings.Contains(placed, "-") {
				t.Fatalf("%s got %s, with %v", evicted, placed, seatsOf(c.plan()))
			}
		}
	})
}

// With cordons and hosts that differ in disks, a member may take exactly
// the nodes that leave a seat for everyone.
func TestLimitedDisksStarveNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawCluster(t, false)
		o.defaultSeats = 3
		o.staticDisks(rapid.SliceOfN(rapid.SampledFrom([]int{2, 1, 3, 0}), len(o.nodes), len(o.nodes)).Draw(t, "disks")...)
		if rapid.Bool().Draw(t, "cordon") {
			rapid.SampledFrom(o.nodes).Draw(t, "cordoned").Spec.Unschedulable = true
		}
		// The largest set that fits is the hardest.
		size := 7
		for o.set("db", size); size >= len(o.covers) && !o.completes(seatsOf(o.plan())); size-- {
			o.set("db", size-1)
		}
		if size < len(o.covers) {
			return
		}
		for _, name := range rapid.Permutation(ordinals("db", size)).Draw(t, "order") {
			nodes, _ := o.feasible(name)
			seats := seatsOf(o.plan())
			i := slices.IndexFunc(seats, func(s seat) bool { return s.name == name })
			var harmless []string
			for _, node := range o.covers[seats[i].group] {
				next := seated(seats, i, node)
				switch allowed := slices.Contains(nodes, node); {
				case o.fits(seats, seats[i], node) && o.completes(next):
					if harmless = append(harmless, node); !allowed {
						t.Fatalf("with %v and disks %v, %s is refused %s", seats, o.freeDisks, name, node)
					}
				case allowed:
					t.Fatalf("with %v and disks %v, %s may take %s, which starves someone", seats, o.freeDisks, name, node)
				}
			}
			node := rapid.SampledFrom(harmless).Draw(t, "node")
			o.run(name, node, seats[i].group)
			o.takeFreeDisk(name, node)
		}
	})
}

func TestAPoolIsReplaced(t *testing.T) {
	running := func(added string, build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.groups("x y z")
			c.set("db", 6)
			c.schedule("db-0 db-1 db-2 db-3 db-4 db-5")
			c.addNodes(added)
			build(c)
		}
	}
	cordon := func(c *cluster, names string) {
		for name := range strings.FieldsSeq(names) {
			c.node(name).Spec.Unschedulable = true
		}
	}
	drain := func(c *cluster, node string) string {
		names := strings.Join(c.podsOn(node), " ")
		cordon(c, node)
		c.delete(names)
		return c.schedule(names)
	}
	runScenarios(t, func(c *cluster) string { return drain(c, "a1") }, []scenario{
		{name: "one cordon at a time takes a fair share", build: running("d1 d2 d3", func(*cluster) {}), want: "d1 d1"},
		{name: "so do all at once", build: running("d1 d2 d3", func(c *cluster) { cordon(c, "b1 c1") }), want: "d1 d1"},
		{name: "a larger pool is used", build: running("d1 d2 d3 d4 d5 d6", func(c *cluster) { cordon(c, "b1 c1") }), want: "d1 d2"},
		{name: "even one cordon at a time", build: running("d1 d2 d3 d4 d5 d6", func(*cluster) {}), want: "d1 d2"},
		{name: "a member that is down waits for none that runs", want: "d1 d2", build: running("d1 d2", func(c *cluster) {
			cordon(c, "b1 c1")
			c.seats["d1"] = 1
		})},
	})
	runScenarios(t, askAllowed("db-6"), []scenario{
		{name: "a new member leaves the last host to one that must move", want: "a1", build: running("d1", func(c *cluster) {
			cordon(c, "b1")
			c.set("db", 7)
		})},
	})
}

func TestTaintsOfStartingNodes(t *testing.T) {
	ask := func(c *cluster) string { c.set("db", 3); return askDeal(c) }
	var scenarios []scenario
	for key, want := range map[string]string{
		"karpenter.sh/unregistered":                           "a b c",
		"node.cluster.x-k8s.io/uninitialized":                 "a b c",
		"node.cloudprovider.kubernetes.io/uninitialized":      "a b c",
		"startup-taint.cluster-autoscaler.kubernetes.io/disk": "a b c",
		"ignore-taint.cluster-autoscaler.kubernetes.io/cni":   "a b c",
		"node.cilium.io/agent-not-ready":                      "a b c",
		"ebs.csi.aws.com/agent-not-ready":                     "a b c",
		"cni.istio.io/not-ready":                              "a b c",
		"node.gardener.cloud/critical-components-not-ready":   "a b c",
		"nidhogg.uswitch.com/kube-system.multus":              "a b c",
		"node.deckhouse.io/csi-not-bootstrapped":              "a b c",
		"example.com/NodeNotReady":                            "a b c",
		"example.com/start-up":                                "a b c",
		"initializing":                                        "a b c",
		"startup.example.com/dedicated":                       "a b a",
		"readiness.k8s.io/NetworkReady":                       "a b c",
		"karpenter.sh/disrupted":                              "a b c",
		"ToBeDeletedByClusterAutoscaler":                      "a b c",
		"node-role.kubernetes.io/control-plane":               "a b a",
		"nvidia.com/gpu":                                      "a b a",
	} {
		scenarios = append(scenarios, scenario{name: key, build: func(c *cluster) { taint(c.node("c1"), key) }, want: want})
	}
	karpenter := func(initialized string) func(*cluster) {
		return func(c *cluster) {
			node := c.node("c1")
			node.Labels["karpenter.sh/nodepool"], node.Labels["karpenter.sh/initialized"] = "default", initialized
			taint(node, "example.com/anything")
		}
	}
	runScenarios(t, ask, append(scenarios,
		scenario{name: "any taint, until Karpenter has initialized the node", build: karpenter(""), want: "a b c"},
		scenario{name: "and not after", build: karpenter("true"), want: "a b a"},
		scenario{name: "nodes that await their labels make no default group", nodes: "a1", want: "- - -", build: func(c *cluster) {
			c.node("a1").Labels = nil
			taint(c.node("a1"), "node.cloudprovider.kubernetes.io/uninitialized")
		}},
	))
}

func TestDrainTaints(t *testing.T) {
	ask := func(c *cluster) string { return fmt.Sprint(c.layout().InMaintenance("a1")) }
	with := func(key, value string, effect corev1.TaintEffect) func(*cluster) {
		return func(c *cluster) { c.node("a1").Spec.Taints = []corev1.Taint{{Key: key, Value: value, Effect: effect}} }
	}
	const hard, soft = corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule
	runScenarios(t, ask, []scenario{
		{name: "Karpenter", build: with("karpenter.sh/disrupted", "", hard), want: "true"},
		{name: "Cluster Autoscaler", build: with("ToBeDeletedByClusterAutoscaler", "1700000000", hard), want: "true"},
		{name: "its mere candidate", build: with("DeletionCandidateOfClusterAutoscaler", "1700000000", soft), want: "false"},
		{name: "a spot notice", build: with("aws-node-termination-handler/spot-itn", "x", hard), want: "true"},
		{name: "an EKS update", build: with("eks.amazonaws.com/nodegroup", "unschedulable", hard), want: "true"},
		{name: "an AKS event", build: with("remediator.kubernetes.azure.com/unschedulable", "", hard), want: "true"},
		{name: "any that is named for it", build: with("autoscaling.cast.ai/draining", "true", hard), want: "true"},
		{name: "but not for its opposite", build: with("example.com/no-drain", "", hard), want: "false"},
		{name: "a dedicated node group", build: with("eks.amazonaws.com/nodegroup", "db", hard), want: "false"},
		{name: "a starting node", build: with("karpenter.sh/unregistered", "", corev1.TaintEffectNoExecute), want: "false"},
	})
}

func TestBetaKeysInThePolicy(t *testing.T) {
	const beta = corev1.LabelFailureDomainBetaZone
	m3db := func(c *cluster) {
		c.spec.Groups = []v1alpha1.Group{{Name: "x", NodeAffinityTerms: []v1alpha1.NodeAffinityTerm{{Key: beta, Values: []v1alpha1.Name{"b"}}}}}
	}
	runScenarios(t, askAllowed("p"), []scenario{
		{name: "a term", build: m3db, want: "b1"},
		{name: "groupBy", build: func(c *cluster) { c.spec.GroupBy = beta }, want: "a1"},
		{name: "topologyKey", build: func(c *cluster) { m3db(c); c.spec.Isolation.TopologyKey = beta }, want: "b1"},
	})
	written := func(c *cluster) string {
		c.ungate("p")
		return c.pod("p").Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0].Key
	}
	runScenarios(t, written, []scenario{
		{name: "a gate writes the label that nodes have", build: m3db, want: zoneKey},
		{name: "or will have", nodes: "a1", build: m3db, want: zoneKey},
		{name: "which may be the beta one", build: func(c *cluster) { m3db(c); c.node("b1").Labels[beta] = "b" }, want: beta},
	})
}

package placement_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// twoGroups has db-0 in x and db-1 in y, which both cover every node.
func twoGroups(build func(*cluster)) func(*cluster) {
	return func(c *cluster) {
		c.groups("x y")
		c.set("db", 2)
		c.settle("db-0", "x")
		c.settle("db-1", "y")
		build(c)
	}
}

func TestIsolation(t *testing.T) {
	nominate := func(c *cluster, name string, priority int32) {
		c.pod(name).Status.NominatedNodeName, c.pod(name).Spec.Priority = "a1", &priority
	}
	runScenarios(t, askAllowed("db-0"), []scenario{
		{name: "a host", nodes: "a1 a2 b1", build: twoGroups(func(c *cluster) { c.run("db-1", "a1", "y") }), want: "a2 b1"},
		{name: "a zone", nodes: "a1 a2 b1", want: "b1", build: twoGroups(func(c *cluster) {
			c.spec.Isolation.TopologyKey = zoneKey
			c.run("db-1", "a1", "y")
		})},
		{name: "None", want: "a1 b1 c1", build: twoGroups(func(c *cluster) {
			c.spec.Isolation = v1alpha1.Isolation{Mode: v1alpha1.IsolationNone, TopologyKey: "rack"}
			c.run("db-1", "a1", "y")
		})},
		{name: "a chosen key is required", build: twoGroups(func(c *cluster) { c.spec.Isolation.TopologyKey = "rack" }), want: "~lack the isolation label rack"},
		{name: "the refusal names the holder", nodes: "a1", build: twoGroups(func(c *cluster) { c.run("db-1", "a1", "y") }),
			want: `waits: group "x" has no node for it: node(s) are in a kubernetes.io/hostname domain held by group "y"`},
		{name: "a reservation", want: "b1 c1", build: twoGroups(func(c *cluster) {
			c.reserved = map[types.UID]placement.Reservation{c.pod("db-1").UID: {Group: "y", Node: "a1"}}
		})},
		{name: "a terminating pod", want: "b1 c1", build: twoGroups(func(c *cluster) {
			c.run("db-1", "a1", "y")
			c.pod("db-1").DeletionTimestamp = new(minute(9))
		})},
		{name: "an absent member's local disk", build: twoGroups(func(c *cluster) { c.disk("db-1", "a1") }), want: "b1 c1"},
		{name: "also when scaled away", build: twoGroups(func(c *cluster) { c.disk("db-1", "a1"); c.set("db", 1) }), want: "b1 c1"},
		{name: "also beside a claim that it no longer mounts", want: "b1 c1", build: twoGroups(func(c *cluster) {
			c.disk("db-1", "a1")
			c.disk("old", "b1")
			c.annotate("data-old", "db-1", "y")
		})},
		{name: "also before its claim shows the volume", want: "b1 c1", build: twoGroups(func(c *cluster) {
			c.disk("db-1", "a1").Spec.ClaimRef = &corev1.ObjectReference{UID: "claim"}
			c.claim("data-db-1").UID, c.claim("data-db-1").Spec.VolumeName = "claim", ""
		})},
		{name: "an assignment that a disk rules out takes no domain along", want: "a1", build: twoGroups(func(c *cluster) {
			c.groups("x=a y=b")
			c.spec.Isolation.TopologyKey = zoneKey
			c.settle("db-0", "x")
			c.settle("db-1", "x")
			c.disk("db-1", "a")
			c.assign("db-1", "y")
		})},
		{name: "a zonal disk keeps no host", nodes: "a1 a2 b1", build: twoGroups(func(c *cluster) { c.disk("db-1", "a") }), want: "a1 a2 b1"},
		{name: "but keeps its zone", nodes: "a1 a2 b1", want: "b1", build: twoGroups(func(c *cluster) {
			c.spec.Isolation.TopologyKey = zoneKey
			c.disk("db-1", "a")
		})},
		{name: "a local disk outranks isolation", nodes: "a1", build: twoGroups(func(c *cluster) { c.run("db-1", "a1", "y"); c.disk("db-0", "a1") }), want: "a1"},
		{name: "a zonal disk does not", nodes: "a1", build: twoGroups(func(c *cluster) { c.run("db-1", "a1", "y"); c.disk("db-0", "a") }), want: "~held by group"},
		{name: "policies ignore each other", want: "a1 b1 c1", build: twoGroups(func(c *cluster) {
			c.run("p", "a1", "y")
			c.pod("p").Labels[v1alpha1.LabelPolicy] = "other"
		})},
		{name: "a nominee", build: twoGroups(func(c *cluster) { nominate(c, "db-1", 0) }), want: "b1 c1"},
		{name: "unless it has lower priority", build: twoGroups(func(c *cluster) { nominate(c, "db-1", -1) }), want: "a1 b1 c1"},
		{name: "the first of two nominees wins", build: twoGroups(func(c *cluster) { nominate(c, "db-0", 0); nominate(c, "db-1", 0) }), want: "a1 b1 c1"},
	})
	runScenarios(t, askAllowed("db-1"), []scenario{
		{name: "the second of two nominees loses", build: twoGroups(func(c *cluster) { nominate(c, "db-0", 0); nominate(c, "db-1", 0) }), want: "b1 c1"},
	})
}

func TestStarvation(t *testing.T) {
	runScenarios(t, askAllowed("db-0"), []scenario{
		{name: "another group's only node", build: func(c *cluster) { c.groups("x y=a"); c.set("db", 2) }, want: "b1 c1"},
		{name: "even an empty group's", build: func(c *cluster) { c.groups("x y=a"); c.set("db", 1) }, want: "b1 c1"},
		{name: "two groups' only two", build: func(c *cluster) { c.groups("x y=a,b z=a,b"); c.set("db", 3) }, want: "c1"},
		{name: "a shortage blocks nobody outright", nodes: "a1", build: func(c *cluster) { c.groups("x y"); c.set("db", 2) }, want: "a1"},
		{name: "a second node is not worth a first", nodes: "a1 b1", want: "a1", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 3)
			c.run("db-2", "a1", "x")
			c.pin("db-0", "x")
		}},
		{name: "nodes in maintenance do not count", want: "c1", build: func(c *cluster) {
			c.groups("x y=a,b")
			c.set("db", 2)
			c.node("a1").Spec.Unschedulable = true
		}},
		{name: "nor do full ones", build: func(c *cluster) { c.groups("x y=a,b"); c.set("db", 2); c.seats["a1"] = 0 }, want: "a1 c1"},
		{name: "nor do tainted ones", build: func(c *cluster) { c.groups("x y=a,b"); c.set("db", 2); taint(c.node("a1"), "gpu") }, want: "a1 c1"},
		{name: "anti-affinity needs a node each", nodes: "a1 a2 b1 c1", build: func(c *cluster) { c.groups("x y=a"); repel(c.set("db", 4)) }, want: "b1 c1"},
		{name: "so does a host port", nodes: "a1 a2 b1 c1", want: "b1 c1", build: func(c *cluster) {
			c.groups("x y=a")
			c.set("db", 4).Spec.Template.Spec.Containers = []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 9042}}}}
		}},
		{name: "the only host in reach of a disk", build: twoGroups(func(c *cluster) { c.disk("db-1", "a") }), want: "b1 c1"},
		{name: "a new member never displaces a settled one", nodes: "a1", want: "~needed by another group", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 2)
			c.settle("db-1", "y")
		}},
		{name: "nor an imported one", nodes: "a1", want: "~needed by another group", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 2)
			c.assign("db-1", "y")
			c.disk("db-1", "a")
		}},
		{name: "but it may share with one of its group", nodes: "a1 b1", want: "a1", build: func(c *cluster) {
			c.groups("x=a y", 9, 9)
			c.set("db", 3)
			c.run("db-1", "b1", "y")
			c.settle("db-2", "x")
			c.pin("db-0", "x")
		}},
		{name: "a settled member waits for no new one", nodes: "a1 b1", want: "b1", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 3)
			c.run("db-2", "a1", "x")
			c.settle("db-0", "x")
			c.disk("db-0", "b")
		}},
		{name: "two workloads do not count one seat twice", want: "c1", build: func(c *cluster) {
			c.groups("x y=a,b")
			c.set("db", 1)
			c.set("log", 2).Spec.Template.Labels[v1alpha1.LabelRequestedGroup] = "y"
			c.spec.StableNames = true
			c.pin("p", "y")
			c.run("log-0", "a1", "y")
			c.defaultSeats = 2
		}},
		{name: "nor ask for a node each", want: "b1", build: func(c *cluster) {
			c.groups("x=a,b y=a,c")
			c.set("db", 1)
			c.spec.StableNames = true
			c.pin("p", "x")
			c.run("q", "c1", "y")
			c.pin("r", "y")
			c.seats["c1"] = 1
		}},
		{name: "an awaited member keeps one seat, not one a node", nodes: "a1 a2 b1 c1", want: "b1 c1", build: func(c *cluster) {
			c.groups("x y=a,b")
			c.spec.Isolation.TopologyKey, c.defaultSeats = zoneKey, 1
			c.set("db", 3)
			c.settle("db-1", "y")
			c.disk("db-1", "a")
			c.pin("db-2", "y")
		}},
		{name: "the one node that is large enough", nodes: "a1 a2 a3 b1", want: "a2 a3 b1", build: func(c *cluster) {
			c.groups("x y=a")
			c.set("db", 1)
			c.set("log", 3).Spec.Template.Labels[v1alpha1.LabelRequestedGroup] = "y"
			c.seats["a2"], c.seats["a3"] = 1, 1
		}},
		{name: "a pod that is deleted during its cycle", build: twoGroups(func(c *cluster) {
			c.groups("x y=a")
			c.set("db", 0)
			c.pod("db-0").DeletionTimestamp = new(minute(9))
		}), want: "b1 c1"},
	})
}

func TestScore(t *testing.T) {
	ask := func(c *cluster) string { c.set("db", 6); return c.schedule("db-0 db-1 db-2 db-3 db-4 db-5") }
	runScenarios(t, ask, []scenario{
		{name: "a lone group spreads", build: func(c *cluster) { c.groups("x") }, want: "a1 b1 c1 a1 b1 c1"},
		{name: "a fair share, then held nodes", nodes: "a1 a2 a3 a4 a5", build: func(c *cluster) { c.groups("x y") }, want: "a1 a2 a3 a4 a1 a2"},
		{name: "shares follow the weights", nodes: "a1 a2 a3", build: func(c *cluster) { c.groups("x y", 4, 2) }, want: "a1 a2 a3 a1 a2 a3"},
		{name: "within a zone, by node", nodes: "a1 a2 b1 b2", build: func(c *cluster) { c.spec.Isolation.TopologyKey = zoneKey }, want: "a1 b1 a2 b2 a1 b1"},
		{name: "by node also with no domain", want: "a1 b1 c1 a1 b1 c1", build: func(c *cluster) {
			c.groups("x")
			c.spec.Isolation = v1alpha1.Isolation{Mode: v1alpha1.IsolationNone, TopologyKey: "rack"}
		}},
	})
}

func TestBalanceModes(t *testing.T) {
	ask := func(c *cluster) string { c.set("db", 3); return c.schedule("db-0 db-1 db-2") }
	bestEffort := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.spec.Balance, c.seats["b1"] = v1alpha1.BalanceBestEffort, 0
			c.set("db", 3)
			build(c)
		}
	}
	runScenarios(t, ask, []scenario{
		{name: "Strict waits and blocks nobody", build: func(c *cluster) { c.seats["b1"] = 0 }, want: "a1 - c1"},
		{name: "BestEffort prefers its own", build: bestEffort(func(c *cluster) { c.seats["b1"] = 1 }), want: "a1 b1 c1"},
		{name: "else takes another", build: bestEffort(func(*cluster) {}), want: "a1 c1 a1"},
		{name: "that has room", build: bestEffort(func(c *cluster) { c.groups("x=a y=b z=c", 1, 1, 1) }), want: "a1 c1 -"},
		{name: "unless settled", build: bestEffort(func(c *cluster) { c.settle("db-1", "b") }), want: "a1 - c1"},
		{name: "or pinned", build: bestEffort(func(c *cluster) { c.pin("db-1", "b") }), want: "a1 - c1"},
		{name: "or gated", build: bestEffort(func(c *cluster) { gate(c.pod("db-1")) }), want: "a1 - c1"},
	})
}

func TestRefusalsNameNoNode(t *testing.T) {
	options, _ := newCluster("a1 b1").options("p")
	for node, want := range map[string]string{"b1": `node(s) are outside group "a" of policy "db"`, "z9": "node(s) are too new to have a group"} {
		_, refusal := options.Check(node)
		expect(t, node, refusal, want)
		if options.Cost(node) <= options.Cost("a1") {
			t.Errorf("%s is refused, and costs no more than a1", node)
		}
	}
}

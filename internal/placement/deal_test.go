package placement_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestDeal(t *testing.T) {
	runScenarios(t, askDeal, []scenario{
		{name: "whole, before any pod exists", build: func(c *cluster) { c.set("db", 6) }, want: "a b c a b c"},
		{name: "in policy order", build: func(c *cluster) { c.groups("z y x"); c.set("db", 4) }, want: "z y x z"},
		{name: "by weight", build: func(c *cluster) { c.groups("x y", 4, 2); c.set("db", 6) }, want: "x y x x y x"},
		{name: "up to the caps", build: func(c *cluster) { c.groups("x y", 1, 2); c.set("db", 4) }, want: "x y y -"},
		{name: "replicas defaults to one", build: func(c *cluster) { c.set("db", 0).Spec.Replicas = nil }, want: "a"},
		{name: "from the first ordinal", want: "a b", build: func(c *cluster) {
			c.set("db", 2).Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 9}
			c.create("db-10 db-9")
		}},
		{name: "a new group takes the new pods", want: "x y z x y z w w", build: func(c *cluster) {
			c.groups("x=a y=b z=c")
			c.set("db", 6)
			c.schedule("db-0 db-1 db-2 db-3 db-4 db-5")
			c.groups("z=c w=d y=b x=a")
			c.set("db", 8)
		}},
		{name: "unsettled members are dealt again", want: "a b c", build: func(c *cluster) {
			c.removeZone("c")
			c.set("db", 3)
			c.plan()
			c.addNodes("c1")
		}},
		{name: "but only for a more even result", want: "x y", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 2)
			c.plan()
			c.groups("y x")
		}},
		{name: "scarce places go to the earliest ordinals", want: "y z -", build: func(c *cluster) {
			c.groups("x y z", 1, 1, 1)
			c.set("db", 3)
			c.plan()
			c.groups("y z", 1, 1)
		}},
		{name: "absent members count", want: "a a b c", build: func(c *cluster) {
			c.set("db", 4)
			c.settle("db-0", "a")
			c.settle("db-1", "a")
		}},
		{name: "scaled-away members hold no place", want: "x x", build: func(c *cluster) {
			c.groups("x", 1)
			c.set("db", 1)
			c.settle("db-7", "x")
		}},
		{name: "ties go to the group that others use least", build: func(c *cluster) { c.set("db", 1); c.set("log", 3) }, want: "a b c a"},
		{name: "caps count every workload", build: func(c *cluster) { c.groups("x y", 2, 1); c.set("db", 2); c.set("log", 2) }, want: "x y x -"},
		{name: "a new workload takes no dealt place", want: "- x", build: func(c *cluster) {
			c.groups("x", 1)
			c.set("log", 1)
			c.plan()
			c.set("db", 1)
		}},
		{name: "ownerless pods are one workload, by age", build: func(c *cluster) { c.create("z y x w") }, want: "a b c a"},
		{name: "a rollout surges past full caps", want: "x y x y -", build: func(c *cluster) {
			c.groups("x=a y=b", 1, 1)
			c.schedule("web-v1-p web-v1-q")
			c.create("web-v2-p web-v2-q web-v2-r")
		}},
		{name: "a terminating Deployment pod frees its place", want: "a b a", build: func(c *cluster) {
			c.schedule("web-v1-p web-v1-q")
			c.pod("web-v1-p").DeletionTimestamp = new(minute(9))
			c.create("web-v1-r")
		}},
		{name: "a waiting Deployment pod keeps its group", want: "b c", build: func(c *cluster) {
			c.create("web-v1-p web-v1-q web-v1-r")
			c.plan()
			c.delete("web-v1-p")
		}},
		{name: "pods with different selectors share a count", want: "a c b", build: func(c *cluster) {
			c.create("p q r")
			c.pod("q").Spec.NodeSelector = map[string]string{zoneKey: "c"}
		}},
		{name: "an unbound pod's label is not trusted", build: func(c *cluster) { c.pod("p").Labels[v1alpha1.LabelGroup] = "c" }, want: "a"},
		{name: "a reservation holds", want: "b a", build: func(c *cluster) {
			c.create("p")
			c.reserved = map[types.UID]placement.Reservation{c.pod("q").UID: {Group: "a", Node: "a1"}}
		}},
	})
}

func TestHeldMembersGoFirst(t *testing.T) {
	disks := func(c *cluster, zones string) {
		c.set("db", len(zones))
		for i, zone := range zones {
			c.disk(fmt.Sprint("db-", i), string(zone))
		}
	}
	runScenarios(t, askDeal, []scenario{
		{name: "a pin", build: func(c *cluster) { c.set("db", 3); c.pin("db-2", "a") }, want: "b c a"},
		{name: "a pin overrides an unsettled entry", build: func(c *cluster) { c.set("db", 3); c.plan(); c.pin("db-2", "a") }, want: "b c a"},
		{name: "a template's pin", want: "b b", build: func(c *cluster) {
			c.set("db", 2).Spec.Template.Labels[v1alpha1.LabelRequestedGroup] = "b"
		}},
		{name: "a pin respects the cap", build: func(c *cluster) { c.groups("x y", 1, 1); c.pin("p", "y"); c.pin("q", "y") }, want: "y -"},
		{name: "groups follow the disks", build: func(c *cluster) { disks(c, "aabbc") }, want: "a a b b c"},
		{name: "narrowest reach first", want: "y x", build: func(c *cluster) {
			c.groups("x=a,b y=b", 1, 1)
			disks(c, "ba")
		}},
		{name: "existing data overflows a cap", build: func(c *cluster) { c.groups("x=a y=b", 1, 1); disks(c, "aaa") }, want: "x x x"},
		{name: "a new disk does not lift the policy's cap", want: "x -", build: func(c *cluster) {
			c.groups("x", 1)
			disks(c, "aa")
			c.claim("data-db-1").CreationTimestamp = minute(1)
		}},
		{name: "a disk settles the last deal, whatever the cap", want: "x y x", build: func(c *cluster) {
			c.groups("x y", 2, 2)
			c.set("db", 3)
			c.plan()
			c.groups("x y", 1, 2)
			disks(c, "aaa")
		}},
		{name: "local disks on one host share a group", want: "x x y", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 3)
			c.disk("db-0", "a1")
			c.disk("db-1", "a1")
		}},
		{name: "running pods are adopted where they stand", want: "x x y", build: func(c *cluster) {
			c.groups("x=a y=b", 1, 2)
			c.set("db", 3)
			c.run("db-0", "a1", "")
			c.run("db-1", "a1", "")
		}},
		{name: "even if every node has been tainted since", nodes: "b1", want: "b", build: func(c *cluster) {
			c.run("p", "b1", "")
			taint(c.node("b1"), "dedicated")
		}},
		{name: "a pod that is no member yet holds its place", want: "b a", build: func(c *cluster) {
			c.set("db", 2)
			c.run("db-1", "a1", "")
			delete(c.pod("db-1").Labels, v1alpha1.LabelPolicy)
		}},
		{name: "an assignment ignores the cap", want: "x x", build: func(c *cluster) {
			c.groups("x y", 1, 1)
			c.set("db", 2)
			c.settle("db-0", "x")
			c.assign("db-1", "x")
		}},
	})
}

func TestWhyAMemberWaits(t *testing.T) {
	with := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.groups("x=a y=b", 1, 1)
			c.set("db", 3)
			build(c)
		}
	}
	runScenarios(t, askAllowed("db-2"), []scenario{
		{name: "full", build: with(func(*cluster) {}), want: "waits: every group is full (numInstances x: 1, y: 1)"},
		{name: "pinned to a full group", build: with(func(c *cluster) { c.settle("db-0", "x"); c.pin("db-2", "x") }),
			want: "waits: every group that it can join is full (numInstances x: 1)"},
		{name: "pinned to no group", build: with(func(c *cluster) { c.pin("db-2", "q") }), want: `~names group "q", which the policy lacks`},
		{name: "pinned away from its disk", build: with(func(c *cluster) { c.pin("db-2", "x"); c.disk("db-2", "b") }),
			want: `~no node of group "x" can mount claim data-db-2`},
		{name: "pinned away from its record", build: with(func(c *cluster) { c.pin("db-2", "x"); c.settle("db-2", "y") }),
			want: `~asks for group "x", but the member is settled in group "y"`},
		{name: "assigned to no group", build: with(func(c *cluster) { c.assign("db-2", "q") }), want: `~spec.assignments names group "q"`},
		{name: "recorded in no group", build: with(func(c *cluster) { c.settle("db-2", "q") }), want: `~recorded in group "q", which the policy lacks`},
		{name: "its disk is outside its group", build: with(func(c *cluster) { c.settle("db-2", "x"); c.disk("db-2", "b") }),
			want: `waits: no node of group "x" can mount claim data-db-2: the volume is at topology.kubernetes.io/zone=b, ` +
				`and the group's nodes have a; to keep the data, add {db-2: y} to spec.assignments`},
		{name: "it is assigned away from its disk", want: "~to keep the data, change spec.assignments to {db-2: y}", build: with(func(c *cluster) {
			c.settle("db-2", "y")
			c.disk("db-2", "b")
			c.assign("db-2", "x")
		})},
		{name: "its local disk's node is gone", build: with(func(c *cluster) { c.settle("db-2", "x"); c.disk("db-2", "a9") }),
			want: "~at kubernetes.io/hostname=a9, and the group's nodes have a1; to keep the data, give a group a node there"},
		{name: "its disk is outside every group", build: with(func(c *cluster) { c.disk("db-2", "c") }), want: "~no group covers a node that can mount claim data-db-2"},
		{name: "its volume is unknown", build: with(func(c *cluster) { c.disk("db-2", "a"); c.volumes = nil }), want: `~the volume of claim "data-db-2" does not exist`},
		{name: "its claim is missing", build: with(func(c *cluster) { c.settle("db-2", "x"); c.pod("db-2"); c.claims = nil }), want: `waits: claim "data-db-2" does not exist`},
		{name: "its set has not been seen", build: with(func(c *cluster) { c.pod("db-2"); c.sets = nil }), want: "~its owner, StatefulSet/db, does not exist"},
		{name: "nor has the scale-out that made it", build: with(func(c *cluster) { c.pod("db-2"); c.setNamed("db").Spec.Replicas = new(int32(1)) }),
			want: "~its owner, StatefulSet/db, has no replica 2"},
		{name: "its annotation is no group name", build: with(func(c *cluster) { c.annotate("data-db-2", "db-2", "not valid") }), want: "~is not a group name"},
		{name: "its claims disagree", want: `~claim "data-db-2" records group "x", but claim "wal-db-2" records group "y"`, build: with(func(c *cluster) {
			mount(c.pod("db-2"), "wal", "wal-db-2")
			c.annotate("data-db-2", "db-2", "x")
			c.annotate("wal-db-2", "db-2", "y")
		})},
	})
	runScenarios(t, askAllowed("db-1000"), []scenario{
		{name: "past the limit", build: func(c *cluster) { c.set("db", 5000) }, want: "~limit of 1000 lasting members"},
	})
}

func TestWhyAPodIsNotAdopted(t *testing.T) {
	ask := func(c *cluster) string {
		c.groups("x=a y=b")
		c.set("db", 1)
		c.run("db-0", "c1", "")
		return c.plan().Member("db-0").Wait
	}
	runScenarios(t, ask, []scenario{
		{name: "no group", build: func(*cluster) {}, want: `no group covers its node "c1"`},
		{name: "a record", build: func(c *cluster) { c.settle("db-0", "x") }, want: `it is recorded in group "x", which does not cover its node "c1"`},
		{name: "an assignment", build: func(c *cluster) { c.assign("db-0", "x") }, want: `spec.assignments names group "x", which does not cover its node "c1"`},
		{name: "a pin", build: func(c *cluster) { c.set("db", 1); c.pin("db-0", "x") }, want: `~names group "x", which does not cover its node "c1"`},
	})
}

func TestAGuessListsTheGroupsThatFit(t *testing.T) {
	c := newCluster("a1 b1")
	c.groups("x=a y=a z=b")
	c.set("db", 2)
	c.disk("db-0", "a")
	c.disk("db-1", "b")
	plan := c.plan()
	expect(t, "db-0 fits", strings.Join(plan.Member("db-0").Fits, " "), "x y")
	expect(t, "db-1 fits", strings.Join(plan.Member("db-1").Fits, " "), "")
}

func TestVolumeReach(t *testing.T) {
	ask := func(c *cluster) string { c.set("db", 1); return askDeal(c) }
	runScenarios(t, ask, []scenario{
		{name: "a host", build: func(c *cluster) { c.disk("db-0", "c1") }, want: "c"},
		{name: "a zone label", build: func(c *cluster) { c.disk("db-0", "").Labels = map[string]string{zoneKey: "b"} }, want: "b"},
		{name: "a beta label with several zones", want: "c", build: func(c *cluster) {
			c.disk("db-0", "").Labels = map[string]string{corev1.LabelFailureDomainBetaZone: "z__c"}
		}},
		{name: "a driver's own key", want: "b", build: func(c *cluster) {
			c.node("b1").Labels["csi.example.com/zone"] = "2"
			c.disk("db-0", "a").Spec.NodeAffinity.Required = selector("csi.example.com/zone", "2")
		}},
		{name: "an operator that has no index", want: "c", build: func(c *cluster) {
			required := selector(zoneKey, "a", "b")
			required.NodeSelectorTerms[0].MatchExpressions[0].Operator = corev1.NodeSelectorOpNotIn
			c.disk("db-0", "a").Spec.NodeAffinity.Required = required
		}},
		{name: "a selected node", build: func(c *cluster) { c.claim("data-db-0").Annotations[selectedNode] = "b1" }, want: "b"},
		{name: "a selected node that is gone", build: func(c *cluster) { c.claim("data-db-0").Annotations[selectedNode] = "b9" }, want: "a"},
		{name: "two claims must agree", want: "-", build: func(c *cluster) {
			c.set("db", 1)
			c.disk("db-0", "a")
			c.disk("other", "b")
			mount(c.pod("db-0"), "shared", "data-other")
		}},
	})
}

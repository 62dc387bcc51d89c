package placement_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestRoomIsKeptForReturningMembers(t *testing.T) {
	// db-0 has data, and db-1 is new. Each node seats one.
	away := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.groups("x")
			c.defaultSeats = 1
			c.set("db", 2)
			c.settle("db-0", "x")
			build(c)
		}
	}
	inZone := func(build func(*cluster)) func(*cluster) {
		return away(func(c *cluster) { c.disk("db-0", "a"); build(c) })
	}
	runScenarios(t, askAllowed("db-1"), []scenario{
		{name: "an absent one", build: inZone(func(*cluster) {}), want: "b1 c1"},
		{name: "the reason", nodes: "a1", build: inZone(func(*cluster) {}), want: "~keep their last room for a member that comes first"},
		{name: "a waiting one", build: inZone(func(c *cluster) { c.pod("db-0") }), want: "b1 c1"},
		{name: "one with a local disk", nodes: "a1 a2", build: away(func(c *cluster) { c.disk("db-0", "a1") }), want: "a2"},
		{name: "one with no disk", nodes: "a1", build: away(func(*cluster) {}), want: "~comes first"},
		{name: "one whose pod has just left its node", want: "b1 c1", build: inZone(func(c *cluster) {
			c.run("db-0", "a1", "x")
			c.pod("db-0").DeletionTimestamp, c.seats["a1"] = new(minute(9)), 2
		})},
		{name: "one that is about to be drained", nodes: "a1 a2 b1", want: "b1", build: inZone(func(c *cluster) {
			c.run("db-0", "a1", "x")
			c.node("a1").Spec.Unschedulable = true
		})},
		{name: "not if it has another node", nodes: "a1 a2", build: inZone(func(*cluster) {}), want: "a1 a2"},
		{name: "nor if both fit", build: inZone(func(c *cluster) { c.seats["a1"] = 2 }), want: "a1 b1 c1"},
		{name: "unless they repel each other", build: inZone(func(c *cluster) { c.seats["a1"] = 2; repel(c.sets[0]) }), want: "b1 c1"},
		{name: "nor for one that was scaled away", want: "a1", nodes: "a1", build: inZone(func(c *cluster) {
			c.set("db", 1).Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1}
		})},
		{name: "two workloads need a seat each", nodes: "a1 a2 b1", want: "b1", build: inZone(func(c *cluster) {
			c.set("log", 1)
			c.settle("log-0", "x")
			c.disk("log-0", "a1")
		})},
		{name: "another group's, if groups may share", nodes: "a1", want: "~comes first", build: inZone(func(c *cluster) {
			c.groups("x y")
			c.spec.Isolation.Mode = v1alpha1.IsolationNone
		})},
		{name: "a gate does not lift a new member above data", build: inZone(func(c *cluster) { c.ungate("db-1") }), want: "b1 c1"},
		{name: "the last free volume, for one that lost its disk", want: "b1 c1", build: away(func(c *cluster) {
			c.defaultSeats = 9
			c.staticDisks(1)
		})},
	})
	// db-1 has data, and db-0 has lost its own.
	later := func(policy appsv1.PodManagementPolicyType) func(*cluster) {
		return away(func(c *cluster) {
			c.sets[0].Spec.PodManagementPolicy = policy
			c.disk("db-1", "a")
		})
	}
	runScenarios(t, askAllowed("db-0"), []scenario{
		{name: "an empty disk yields to data", nodes: "a1", build: later(appsv1.ParallelPodManagement), want: "~comes first"},
		{name: "but not to a pod that waits for it", nodes: "a1", build: later(appsv1.OrderedReadyPodManagement), want: "a1"},
	})
}

func TestKeptRoomIsMeasuredInResources(t *testing.T) {
	needs := func(spec *corev1.PodSpec, cpu string) {
		spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)},
		}}}
	}
	threeCPUs := func(_ string, shape *facts.Shape) int {
		return int(3000 / max(shape.Requests.Cpu().MilliValue(), 1))
	}
	for cpu, want := range map[string]string{"1": "", "1100m": "~comes first"} {
		c := newCluster("a1")
		needs(&c.set("db", 1).Spec.Template.Spec, "2")
		c.disk("db-0", "a")
		needs(&c.pod("p").Spec, cpu)
		plan := c.plan()
		_, wait := plan.Options(plan.Member("p"), threeCPUs)
		expect(t, "beside 2 of 3 CPUs, a pod of "+cpu, wait, want)
	}
}

func TestAFailedAttemptUnsettles(t *testing.T) {
	ask := func(c *cluster) string {
		c.reserved = nil
		c.plan()
		return fmt.Sprint(c.plan().Member("db-0").Settled)
	}
	after := func(before, build func(*cluster)) func(*cluster) {
		return oneMember(func(c *cluster) {
			before(c)
			c.reserved = map[types.UID]placement.Reservation{c.pod("db-0").UID: {Group: "x", Node: "a1"}}
			c.plan()
			c.reserved = nil
			build(c)
		})
	}
	nothing := func(*cluster) {}
	selected := func(c *cluster) { c.claim("data-db-0").Annotations[selectedNode] = "a1"; c.plan() }
	diskless := func(c *cluster) { c.pod("db-0").Spec.Volumes, c.sets[0].Spec.VolumeClaimTemplates = nil, nil }
	runScenarios(t, ask, []scenario{
		{name: "released", build: after(nothing, nothing), want: "false"},
		{name: "with no claims", build: after(diskless, nothing), want: "false"},
		{name: "while a node is selected", build: after(nothing, selected), want: "true"},
		{name: "once the claim is handed back", want: "false", build: after(nothing, func(c *cluster) {
			selected(c)
			c.delete("db-0")
			c.plan()
			c.claim("data-db-0").Annotations = nil
		})},
		{name: "not if it got a volume", want: "true", build: after(nothing, func(c *cluster) {
			c.disk("db-0", "a")
			c.plan()
			c.removeDisk("db-0")
			c.claim("data-db-0")
		})},
		{name: "nor if it was settled before", build: after(func(c *cluster) { c.settle("db-0", "x") }, nothing), want: "true"},
		{name: "nor if its pod may have run unseen", build: after(diskless, func(c *cluster) { c.delete("db-0") }), want: "true"},
	})
}

func TestGuests(t *testing.T) {
	runScenarios(t, askDeal, []scenario{
		{name: "they take no place and break no tie", want: "x x y", build: func(c *cluster) {
			c.groups("x y", 1, 1)
			c.schedule("web-v1-p")
			c.set("db", 2)
		}},
		{name: "they have caps of their own", want: "x - x", build: func(c *cluster) {
			c.groups("x", 1)
			c.set("db", 1)
			c.create("web-v1-p web-v1-q")
		}},
	})
	beside := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.groups("x y z")
			c.set("db", 3)
			build(c)
		}
	}
	runScenarios(t, func(c *cluster) string { return c.schedule("db-2 db-1 db-0") }, []scenario{
		{name: "members avoid another group's", build: beside(func(c *cluster) { c.run("p", "a1", "x") }), want: "b1 c1 a1"},
		{name: "and join their own", build: beside(func(c *cluster) { c.run("p", "c1", "z") }), want: "c1 a1 b1"},
		{name: "but wait for none", build: beside(func(c *cluster) { c.run("p", "a1", "x"); c.run("q", "b1", "x") }), want: "c1 a1 b1"},
	})
	runScenarios(t, askAllowed("p"), []scenario{
		{name: "one keeps out of other groups' domains", build: beside(func(c *cluster) { c.schedule("db-0 db-1 db-2") }), want: "a1"},
		{name: "and away from their guests", nodes: "a1 b1 c1 d1", build: beside(func(c *cluster) { c.run("q", "a1", "y") }), want: "b1 c1 d1"},
		{name: "it takes no last room", build: beside(func(c *cluster) { c.groups("x=a y=b z=c"); c.defaultSeats = 1 }), want: "~comes first"},
	})
	c := newCluster("a1")
	beside(func(c *cluster) { c.run("p", "a1", "y"); c.run("db-0", "a1", "x") })(c)
	expect(t, "shared domains", fmt.Sprint(c.plan().SharedDomains()), "[]")
}

package integration

import (
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestGroupsFillInProportion(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	groups := racks(6, "a", "b")
	groups[1].NumInstances = 3
	e.deploy(spec{Groups: groups}, members(6))

	e.wantSizes(e.WaitBound(6), counts{"rack1": 4, "rack2": 2})
	e.WaitCondition(db, v1alpha1.ConditionBalanced, metav1.ConditionTrue)
}

func TestScaleDownLeavesAnEvenSet(t *testing.T) {
	e := parallel(t)
	e.AddZones(2, "a", "b", "c")
	e.deploy(spec{}, withDisks(15))
	e.WaitBound(15)

	for _, name := range e.scaleAndWait(9).Names() {
		e.restart(name)
	}
	e.wantSizes(e.WaitBound(9), counts{"a": 3, "b": 3, "c": 3})
	e.wantNeverMoved()
}

func TestAFullZoneHoldsUpOnlyItsOwnMembers(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	e.AddNodes(1, cluster.Node{Zone: "c", CPU: "500m"})
	e.deploy(spec{}, withCPU(members(9)))

	for _, name := range []string{"db-2", "db-5", "db-8"} {
		e.WaitPending(name, "Insufficient cpu", `group "c"`)
	}
	e.wantSizes(e.WaitBound(6), counts{"a": 3, "b": 3})

	// A waiting member blocks no other's return.
	e.restart("db-0")

	e.AddNodes(1, cluster.Node{Zone: "c"})
	e.wantSizes(e.WaitBound(9), counts{"a": 3, "b": 3, "c": 3})
}

func TestBestEffortTakesAnotherGroupAndKeepsIt(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	e.AddNodes(1, cluster.Node{Zone: "c", CPU: "1"})
	e.deploy(spec{Balance: v1alpha1.BalanceBestEffort}, withCPU(members(9)))

	pods := e.WaitBound(9)
	e.Must(same("members of c", pods.CountBy(v1alpha1.LabelGroup)["c"], 1))
	e.WaitCondition(db, v1alpha1.ConditionBalanced, metav1.ConditionFalse, "c: 1")

	e.AddNodes(1, cluster.Node{Zone: "c"})
	e.restart(pods.Names()...)
	e.wantNeverMoved()
}

func TestBestEffortPrefersTheDealtGroup(t *testing.T) {
	e := parallel(t)
	e.AddZones(2, "a", "b", "c")
	e.deploy(spec{Balance: v1alpha1.BalanceBestEffort}, members(9))
	e.wantSizes(e.WaitBound(9), counts{"a": 3, "b": 3, "c": 3})
}

func TestAbsentMembersCountInAScaleUp(t *testing.T) {
	e := parallel(t)
	zones := e.AddZones(1, "a", "b", "c")
	e.deploy(spec{Groups: racks(3, "a", "b", "c")}, members(6))
	e.WaitBound(6)

	e.cordon(true, zones["a"]...)
	e.DeletePods("db-0", "db-3")
	e.WaitPending("db-0", "maintenance")
	e.Scale(db, 9)
	e.wantSizes(e.WaitBound(6), counts{"rack2": 3, "rack3": 3})

	e.cordon(false, zones["a"]...)
	e.wantSizes(e.WaitBound(9), counts{"rack1": 3, "rack2": 3, "rack3": 3})
	e.wantNeverMoved()
}

func TestNewMembersFillANewGroup(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c", "d")
	e.deploy(spec{Groups: racks(0, "a", "b", "c")}, members(6))
	pods := e.WaitBound(6)

	e.EditPolicy(db, func(s *spec) {
		g := racks(0, "a", "b", "c", "d")
		s.Groups = []v1alpha1.Group{g[2], g[0], g[3], g[1]}
	})
	e.waitReadyCount(6)
	e.scaleAndWait(8)
	e.wantGroups(e.restart(pods.Names()...), inOrder("rack1", "rack2", "rack3", "rack1", "rack2", "rack3", "rack4", "rack4"))
}

func TestEachWorkloadIsBalancedByItself(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c")
	e.deploy(spec{}, members(4))
	e.WaitBound(4)
	e.CreateStatefulSet(cluster.Workload{Name: "index", Policy: db, Replicas: 2})
	e.WaitBound(6)
	e.CreateDeployment(cluster.Workload{Name: "proxy", Policy: db, Replicas: 3})

	pods := e.WaitBound(9)
	for app, want := range map[string]counts{"index": {"b": 1, "c": 1}, "proxy": {"a": 1, "b": 1, "c": 1}} {
		e.wantSizes(pods.Where(func(pod *corev1.Pod) bool { return pod.Labels[cluster.LabelApp] == app }), want)
	}
}

func TestADeploymentRollsAtFullCaps(t *testing.T) {
	e := parallel(t)
	e.AddNodes(6, cluster.Node{})
	e.CreatePolicy(db, spec{Groups: racks(2, "", "", "")})
	e.CreateDeployment(members(6))
	e.WaitReady(6)

	e.EditDeployment(db, func(d *appsv1.Deployment) { d.Spec.Template.Labels["release"] = "2" })
	pods := e.WaitPods(func(pods cluster.Pods) error {
		releases := pods.CountBy("release")
		maps.Copy(releases, counts{"all": len(pods)})
		return same("pods by release", releases, counts{"2": 6, "all": 6})
	})
	e.wantSizes(pods, counts{"rack1": 2, "rack2": 2, "rack3": 2})
	e.wantNeverMixed()
}

func TestAPinChoosesTheGroupOfANewMemberOnly(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	w := members(2)
	w.Labels = map[string]string{v1alpha1.LabelRequestedGroup: "rack2"}
	e.deploy(spec{Groups: racks(0, "a", "b")}, w)
	e.wantGroups(e.WaitBound(2), inOrder("rack2", "rack2"))

	e.editTemplate(func(pod *corev1.PodTemplateSpec) { pod.Labels[v1alpha1.LabelRequestedGroup] = "rack1" })
	e.Scale(db, 3)
	e.wantGroups(e.WaitBound(3), inOrder("rack2", "rack2", "rack1"))
	e.DeletePods("db-0")
	e.WaitPending("db-0", "settled in group", `"rack2"`, v1alpha1.LabelRequestedGroup)
}

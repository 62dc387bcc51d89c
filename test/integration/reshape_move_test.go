package integration

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestMoveRetiresAMemberAndBringsItBackAsANewOne(t *testing.T) {
	e := parallel(t)
	e.guard(spec{Seeds: afterReady(), Disruption: upTo("1")}, withDisks(4))
	u, disks := e.newUser(), e.disks()
	// The disk is in another zone.
	u.run("move db-3 --to b --keep-disk --yes -- COMMAND", 0, "DELETE claim data-db-3", "It leaves 1 in a, 2 in b, 1 in c")
	e.Must(same("the members that were retired", u.retired(), []string{"db-3"}))
	e.wantDestroyed(disks, "db-3")
	e.wantLastIP("db-3", "")

	e.Must(same("the assignments", e.Policy(db).Spec.Assignments, nil))
	e.remakePolicy(metav1.DeletePropagationOrphan, func() {})
	e.wantGroups(e.restart("db-3"), inOrder("a", "b", "c", "b"))
	u.run("move db-3 --to b --yes -- COMMAND", 0, "nothing to do")
}

func TestACommandEndsIfItsMemberIsScaledAwayBeforeItIsBack(t *testing.T) {
	for _, line := range []string{"move db-3 --to b --yes -- COMMAND", "replace db-3 --yes"} {
		t.Run(line, func(t *testing.T) {
			e := parallel(t)
			e.guard(spec{Disruption: upTo("1")}, withDisks(4))
			e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
			command := e.newUser().start(line)
			command.waitSays("db-3 has been starting")
			e.Scale(db, 3)
			command.waitEnd(0, "db-3: is gone")
			e.waitAtRest(3)
		})
	}
}

func TestACommandEndsIfItsMemberIsScaledAwayWhileItRetires(t *testing.T) {
	for _, line := range []string{"move db-3 --to b", "scale db --to 3"} {
		t.Run(line, func(t *testing.T) {
			e := parallel(t)
			e.guard(spec{Disruption: upTo("1")}, withDisks(4))
			u, disks := e.newUser(), e.disks()
			u.touch("hang", true)
			command := u.start(line + " --yes -- COMMAND")
			command.waitSays("db-3: running")
			e.Scale(db, 3)
			command.waitEnd(1, "has removed db-3 before it had retired")
			e.wantDestroyed(disks)
			e.waitAtRest(3)
		})
	}
}

func TestMoveKeepsADiskOnlyIfItCanFollowAndTheUserAllowsIt(t *testing.T) {
	e := parallel(t)
	e.AddZones(3, "a")
	e.deploy(spec{Groups: racks(0, "", ""), Disruption: upTo("1")}, withDisks(4))
	old := e.WaitReady(4)["db-0"]
	u, disks := e.newUser(), e.disks()
	u.run("move db-0 --to rack2 --dry-run --no-retire", 0, "DELETE claim data-db-0")
	u.run("move db-0 --to rack2 --keep-disk --yes", 0, "restart it on its disk")
	e.wantDestroyed(disks)
	e.wantLastIP("db-0", old.Status.PodIP)
	e.wantGroups(e.restart("db-0"), inOrder("rack2", "rack2", "rack1", "rack2"))
	e.wantNeverMixed()
}

func TestMoveTakesNoLocalDiskToAGroupThatWouldThenShareItsHost(t *testing.T) {
	e := parallel(t)
	e.AddNodes(2, cluster.Node{})
	e.deploy(spec{Groups: racks(3, "", "")}, withLocalDisks(5))
	e.WaitReady(5)
	u := e.newUser()
	u.run("move db-1 --to rack1 --keep-disk --yes -- COMMAND", 1, "numInstances 3")
	u.run("move db-0 --to rack2 --keep-disk --yes -- COMMAND", 0, "DELETE claim data-db-0")
	e.wantNeverMixed()
}

func TestRebalanceMakesTheFewestMovesOneAtATime(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c")
	e.deploy(spec{Groups: racks(0, "a", "b"), Seeds: afterReady(), Disruption: upTo("100%")}, withDisks(6))
	e.waitAtRest(6)
	e.EditPolicy(db, func(s *spec) { s.Groups = racks(0, "a", "b", "c") })
	e.WaitCondition(db, v1alpha1.ConditionBalanced, metav1.ConditionFalse)
	u, disks := e.newUser(), e.disks()
	u.run("rebalance db --yes -- COMMAND", 0, "It leaves 2 in rack1, 2 in rack2, 2 in rack3")
	e.Must(same("the members that were retired", u.retired(), []string{"db-5", "db-4"}))
	e.wantDestroyed(disks, "db-4", "db-5")
	e.WaitCondition(db, v1alpha1.ConditionBalanced, metav1.ConditionTrue)
	e.wantOneGroupAtATime(6, 1)
}

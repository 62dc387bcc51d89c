package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestTwoDatabasesOnTheSameHostsAreDrainedAllAtOnce(t *testing.T) {
	e := parallel(t)
	n, both := e.AddNodes(4, cluster.Node{}), e.tenants(2)
	both[0].run(spec{Groups: hosts(n[:2], n[2:]), Disruption: upTo("100%"), Seeds: afterReady()}, withLocalDisks(4))
	both[1].run(spec{Groups: hosts([]string{n[0], n[3]}, n[1:3]), Disruption: upTo("2"), Seeds: atBind()}, withLocalDisks(8))
	both[0].waitAtRest(4)
	both[1].waitHeldInOrder(8)
	both[1].waitGauge("bulkhead_disruption_held", 1, `cause="hosts"`)
	both[1].plugin("status --wait", 0, "is healthy", "in turn with another policy")
	for _, node := range n {
		e.plugin("why "+node, 0, "is not blocked")
	}
	before := []cluster.Pods{both[0].Pods(), both[1].Pods()}

	e.startDrains(n...)()
	for i, tenant := range both {
		tenant.waitReplaced(before[i], before[i].Names()...)
		tenant.wantOneGroupAtATime(len(before[i]), 2)
		status, err := json.Marshal(tenant.waitReadyCount(int32(len(before[i]))).Status)
		e.Must(err)
		e.Must(same("a status names the other namespace", strings.Contains(string(status), both[1-i].Namespace), false))
	}

	both[0].EditPolicy(db, func(s *spec) { s.Disruption = nil })
	both[1].waitAtRest(8)
}

func TestThreeDatabasesAreDrainedThroughAChangeOfLeader(t *testing.T) {
	e := alone(t)
	leader, _ := e.startPair()
	n, all := e.AddNodes(4, cluster.Node{}), e.tenants(3)
	all[0].run(spec{Groups: hosts(n[:1], n[1:2], n[2:3], n[3:]), Disruption: upTo("1")}, withLocalDisks(4))
	all[1].run(spec{Groups: hosts(n[:2], n[2:]), Disruption: upTo("100%")}, withLocalDisks(4))
	all[2].run(spec{Groups: hosts([]string{n[0], n[3]}, n[1:3]), Disruption: upTo("2")}, withLocalDisks(8))
	all[2].waitHeldInOrder(8)
	before := []cluster.Pods{all[0].Pods(), all[1].Pods(), all[2].Pods()}

	wait := e.startDrains(n...)
	all[1].Eventually(func() error { return same("the second has begun", len(all[1].replaced()) > 0, true) })
	leader.Kill()
	wait()
	for i, limit := range []int{1, 2, 2} {
		all[i].waitReplaced(before[i], before[i].Names()...)
		all[i].wantOneGroupAtATime(len(before[i]), limit)
	}
}

func TestANodeIsBegunOnlyIfItCanBeFinished(t *testing.T) {
	e := parallel(t)
	n, only := e.AddNodes(4, cluster.Node{}), e.tenants(1)[0]
	only.run(spec{Groups: hosts(n[:3], n[3:]), Disruption: upTo("3"), Assignments: map[string]v1alpha1.Name{
		"db-0": "rack1", "db-1": "rack1", "db-2": "rack1", "db-3": "rack1", "db-4": "rack1", "db-5": "rack1", "db-6": "rack2",
	}}, withLocalDisks(7))
	before := only.Pods()
	on := func(node string) []string {
		return before.Where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }).Names()
	}
	e.Must(same("the members on each node", []int{len(on(n[0])), len(on(n[1])), len(on(n[2]))}, []int{2, 2, 2}))

	e.cordon(true, n[:3]...)
	only.mustEvict(on(n[0])[0])
	only.waitState(6, 6, 5)
	// A pass that lies unused ends, and is given again.
	only.Eventually(func() error {
		evictable := only.evictable()
		if len(evictable) == 0 {
			return errors.New("no pod may be evicted")
		}
		only.Must(same("the pods that may be evicted", evictable, on(n[0])[1:]))
		return nil
	})

	e.startDrains(n...)()
	only.waitReplaced(before, before.Names()...)
	only.wantOneGroupAtATime(7, 3)
}

func TestAStuckPolicyDelaysOnlyTheHostsThatItShares(t *testing.T) {
	e := parallel(t)
	n, all := e.AddNodes(4, cluster.Node{}), e.tenants(4)
	stuck, sharer, zonal, apart := all[0], all[1], all[2], all[3]
	stuck.run(spec{Groups: hosts(n[:1]), Disruption: upTo("1")}, withLocalDisks(1))
	sharer.run(spec{Groups: hosts(n[:1], n[1:2]), Disruption: upTo("1")}, withLocalDisks(2))
	zonal.run(spec{Groups: hosts(n[:1], n[2:3]), Disruption: upTo("1")}, members(2))
	apart.run(spec{Groups: hosts(n[2:3], n[3:]), Disruption: upTo("1")}, withLocalDisks(2))
	sharer.waitHeldInOrder(2)
	zonal.waitAtRest(2)
	apart.waitAtRest(2)

	stuck.annotatePolicy(v1alpha1.AnnotationHold, "backup")
	stuck.waitUndrainable(v1alpha1.ReasonHeld)
	e.cordon(true, n[0])
	e.startDrains(n[1:]...)()
	sharer.wantReplaced("db-1")
	stuck.wantReplaced()
	apart.wantReplaced("db-0", "db-1")
	sharer.waitReadyCount(2)
	sharer.waitGauge("bulkhead_drains_blocked", 0)
	stuck.waitGauge("bulkhead_drains_blocked", 1)
}

func TestTheOrderStopsNoRollout(t *testing.T) {
	e := parallel(t)
	first, second, n := e.twoTenants(spec{Disruption: upTo("1"), Rollout: &v1alpha1.Rollout{CanarySeconds: new(int32(0))}})
	before := second.Pods()
	second.editTemplate(func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers[0].Image = "example.com/never-pulled:2"
	})
	second.waitReplaced(before, before.Names()...)
	second.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	first.wantReplaced()

	// The later policy is the first to lose a pod, and every node is drained before it is back.
	e.Cluster.Kubelet.HoldTerminating(second.Namespace, true)
	second.editTemplate(func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers[0].Image = "example.com/never-pulled:3"
	})
	second.Eventually(func() error { return same("replaced pods", len(second.replaced()), 4) })
	first.waitHeldInOrder(3)
	wait := e.startDrains(n...)
	first.Eventually(func() error { return same("the first to go", fmt.Sprint(first.replaced()), "[db-2]") })
	e.Cluster.Kubelet.HoldTerminating(second.Namespace, false)
	wait()
	first.wantOneGroupAtATime(3, 1)
	second.wantOneGroupAtATime(3, 1)
}

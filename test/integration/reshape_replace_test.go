package integration

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestReplaceWaitsForOtherGroupsAndTellsTheNewPodWhomItReplaces(t *testing.T) {
	e := parallel(t)
	e.guardChecked(spec{Seeds: afterReady(), Disruption: upTo("1")}, withDisks(6), 1, 1)
	seed := e.waitSeedsByGroup(counts{"a": 1, "b": 1, "c": 1}).Where(func(pod *corev1.Pod) bool { return groupOf(pod) == "a" }).Names()[0]
	u, disks, old := e.newUser(), e.disks(), e.Pods()[seed]
	e.wantLastIP(seed, "")

	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.mustEvict("db-1")
	e.waitDown("db-1")
	p := u.start("replace " + seed + " --yes" + e.grant("edit"))
	p.waitSays("db-1 (b) must recover first", "--force")
	e.SetReady(false, dbCheck)
	e.SetReady(true, "db-1")
	p.waitSays("db-1 is Ready, but check app=check has failed")
	e.wantDestroyed(disks)

	e.SetReady(true, dbCheck)
	p.waitSays("deleted its pod", seed+" has been starting")
	e.wantLastIP(seed, old.Status.PodIP)
	e.wantDestroyed(disks, seed)
	for _, version := range e.history() {
		if pod := version.Object; pod.Name == seed && cluster.IsSeed(pod) && (pod.UID != old.UID || pod.DeletionTimestamp != nil) {
			t.Fatalf("%s was a seed as it went, or on its empty disk", seed)
		}
	}
	// Until it has been Ready, it is still the old one's replacement.
	e.restart(seed)
	e.wantLastIP(seed, old.Status.PodIP)
	e.SetReady(true, seed)
	p.waitEnd(0, "has recovered")
	e.wantNeverMoved()
	e.waitAtRest(6)
}

func TestReplaceGoesOnBesideAGroupThatIsDownOnlyWithForce(t *testing.T) {
	e := parallel(t)
	e.guard(spec{Disruption: upTo("1")}, withDisks(3))
	u, disks := e.newUser(), e.disks()
	e.SetReady(false, "db-0", "db-1")
	u.run("replace db-0 --yes --timeout=4s", 2, "db-1 (b) must recover first", "Timed out")
	e.wantDestroyed(disks)
	u.run("replace db-0 --yes --force", 0, "what is left", "may destroy the last copy")
	e.wantDestroyed(disks, "db-0")
}

func TestReplaceGoesOnOnlyOnceADeadNodeIsKnownToBeOff(t *testing.T) {
	for name, fence := range map[string]func(p *process, node string){
		"deleted, its disk is lost and waits for no other group": func(p *process, node string) { p.DeleteNodes(node) },
		"out of service, its disk may yet be read": func(p *process, node string) {
			p.Taint(corev1.TaintNodeOutOfService, node)
			p.waitSays("db-1 (b) must recover first")
			p.SetReady(true, "db-1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			node := e.guard(spec{Seeds: afterReady(), Disruption: upTo("1")}, withLocalDisks(3))["a"][0]
			u, disks, old := e.newUser(), e.disks(), e.Pods()["db-0"]
			e.AddZones(1, "a")
			e.Must(e.Cluster.SetNodeReachable(t.Context(), node, false))
			e.SetReady(false, "db-1")
			e.waitDown("db-0", "db-1")
			u.run("replace db-0 --dry-run", 0, "node "+node+" has not been Ready since")
			u.run("replace db-0 --yes --force --timeout=3s", 2, "db-0: waiting: node "+node)

			p := u.start("replace db-0 --yes")
			p.waitSays("db-0: waiting: node "+node, "may still be running", "kubectl delete node "+node)
			e.wantDestroyed(disks)
			fence(p, node)
			p.waitEnd(0, "has recovered")
			e.wantDestroyed(disks, "db-0")
			e.wantLastIP("db-0", old.Status.PodIP)
			e.wantNeverMoved()
		})
	}
}

func TestACommandLetsADrainThatHasBegunANodeFinishIt(t *testing.T) {
	e := parallel(t)
	zones := e.guard(spec{Disruption: upTo("100%")}, withLocalDisks(6))
	// Until the command is under way, the rest of the node gets no pass.
	budget := e.inject(shared.proxy, cluster.Rule{Resource: budgets, Action: cluster.Fail})
	e.cordon(true, zones["b"]...)
	e.mustEvict("db-1")
	e.WaitPending("db-1", "maintenance")
	p := e.newUser().start("replace db-0 --yes")
	e.Eventually(func() error { return same("an operation is stored", e.operation() != nil, true) })
	budget.Release()
	p.waitSays("must recover first")
	e.startDrains(zones["b"]...)()
	p.waitEnd(0, "has recovered")
	e.wantOneGroupAtATime(6, 2)
}

func TestAPodThatStartsAgainKnowsWhereItsMemberWasLastReady(t *testing.T) {
	for name, scheduler := range map[string]string{"by a Binding": "", "by a patch": minimalProfile} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.AddZones(1, "a")
			workload := withDisks(2)
			workload.Scheduler = scheduler
			e.deploy(spec{}, workload)
			e.WaitReady(2)
			for range 2 {
				old := e.WaitReady(2)["db-0"]
				e.restart("db-0")
				e.wantLastIP("db-0", old.Status.PodIP)
			}

			// A container may start again in the same pod, on a disk that was wiped in place.
			own := e.WaitReady(2)["db-0"].Status.PodIP
			e.WaitPod("db-0", func(pod *corev1.Pod) error {
				return same("its address", pod.Annotations[v1alpha1.AnnotationLastIP], own)
			})

			// A template's value is never trusted.
			e.editTemplate(func(template *corev1.PodTemplateSpec) {
				template.Annotations = map[string]string{v1alpha1.AnnotationLastIP: "10.0.0.1"}
			})
			e.scaleAndWait(3)
			e.wantLastIP("db-2", "")
			e.waitAnnotated(v1alpha1.AnnotationLastIP, own, "db-0")
			e.remakePolicy(metav1.DeletePropagationBackground, func() { e.DeletePods("db-0") })
			e.WaitReady(3)
			e.wantLastIP("db-0", own)
		})
	}
}

func TestTheMembersOfANewClusterReplaceNobody(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a")
	e.deploy(spec{Seeds: afterReady()}, withDisks(2))
	e.waitAnnotated(v1alpha1.AnnotationLastIP, e.WaitReady(2)["db-1"].Status.PodIP, "db-1")
	e.scaleAndWait(0)
	e.DeleteDisks("db-0", "db-1")
	e.scaleAndWait(2)
	e.wantLastIP("db-0", "")
	e.wantLastIP("db-1", "")
}

func TestOnlyAMemberThatWasScaledAwayTakesATurnOnItsKeptClaim(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c")
	e.deploy(spec{Joining: v1alpha1.JoiningOneAtATime}, withDisks(6))
	first := e.WaitReady(6)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)

	// A full stop, and a start in steps.
	e.scaleAndWait(0)
	e.scaleAndWait(2)
	e.SetReady(true, "db-0", "db-1")
	e.waitReadyCount(2)
	e.scaleAndWait(6)
	e.wantLastIP("db-5", first["db-5"].Status.PodIP)
	e.SetReady(true, "db-2", "db-3", "db-4", "db-5")
	e.waitReadyCount(6)

	e.scaleAndWait(3)
	e.waitAnnotated(v1alpha1.AnnotationRetired, "true", "db-3", "db-4", "db-5")
	e.Scale(db, 6)
	// The StatefulSet makes the three pods at once, so any may be the first to exist.
	var order []string
	for range 3 {
		joiner := e.waitJoiner(6)
		e.wantLastIP(joiner, "")
		e.SetReady(true, joiner)
		order = append(order, joiner)
	}
	if !slices.IsSorted(order[1:]) {
		t.Errorf("want those that waited to go by ordinal, got %v", order)
	}
}

func TestAMemberOnANodeThatWasMadeAgainIsNoSeedUntilItIsReady(t *testing.T) {
	e := parallel(t)
	node := e.guard(spec{Seeds: afterReady(), Disruption: upTo("1")}, withLocalDisks(3))["a"][0]
	e.waitSeeds("db-0", "db-1", "db-2")
	old := e.Node(node)
	e.waitAnnotated(v1alpha1.AnnotationReadyNode, string(old.UID), "db-0")

	// With nobody Ready, a member that was Ready on the same claim would be a seed at once.
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.SetReady(false, "db-0", "db-1", "db-2")
	e.DeleteNodes(node)
	e.WaitPending("db-0")
	e.Must(e.Cluster.AddNode(t.Context(), cluster.Node{Name: node, Labels: old.Labels}))
	e.SetReady(false, "db-0")
	e.waitDown("db-0", "db-1", "db-2")
	e.Must(same("the pods that have been seeds", e.everSeeds(), []string{"db-0", "db-1", "db-2"}))

	// Times are in whole seconds, and only a simulated pod is Ready in the second that its Node was made.
	time.Sleep(time.Until(e.Node(node).CreationTimestamp.Add(time.Second)))
	e.SetReady(true, "db-0")
	e.waitAnnotated(v1alpha1.AnnotationReadyNode, string(e.Node(node).UID), "db-0")
	e.WaitPod("db-0", func(pod *corev1.Pod) error { return same("it is a seed", cluster.IsSeed(pod), true) })
}

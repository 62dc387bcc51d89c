package placement_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func gate(pod *corev1.Pod) {
	pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1alpha1.GateAssign})
}

// ungate gates a pod and lifts the gate again, or says why it cannot.
func (c *cluster) ungate(name string) (wait string) {
	gate(c.pod(name))
	plan := c.plan()
	pod, wait := plan.Ungate(plan.Member(name))
	if wait == "" {
		*c.pod(name) = *pod
	}
	return wait
}

func TestStockFiltersSeeTheGroup(t *testing.T) {
	ask := func(c *cluster) string {
		if wait := c.ungate("p"); wait != "" {
			return "waits: " + wait
		}
		var nodes []string
		for _, node := range c.nodes {
			if match, _ := nodeaffinity.GetRequiredNodeAffinity(c.pod("p")).Match(node); match {
				nodes = append(nodes, node.Name)
			}
		}
		return strings.Join(nodes, " ")
	}
	runScenarios(t, ask, []scenario{
		{name: "a discovered group", nodes: "a1 a2 b1", build: func(*cluster) {}, want: "a1 a2"},
		{name: "a listed one", build: func(c *cluster) { c.groups("x=b,c") }, want: "b1 c1"},
		{name: "one that covers every node", build: func(c *cluster) { c.groups("x") }, want: "a1 b1 c1"},
		{name: "a zone with no node yet", build: func(c *cluster) { c.groups("x=z") }, want: ""},
		{name: "nodes with only the beta label", want: "b1", build: func(c *cluster) {
			c.groups("x=b")
			c.node("b1").Labels = map[string]string{corev1.LabelFailureDomainBetaZone: "b"}
		}},
		{name: "every term is narrowed, and an empty one stays empty", nodes: "a1 a2 a3 b1 b2", want: "a1 a2", build: func(c *cluster) {
			c.groups("x=a")
			required := selector(hostKey, "a1", "b1")
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, selector(hostKey, "a2", "b2").NodeSelectorTerms[0], corev1.NodeSelectorTerm{})
			c.pod("p").Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
		}},
		{name: "the policy's selector", want: "c1", build: func(c *cluster) {
			c.groups("x")
			c.spec.NodePlacement.NodeSelector = v1alpha1.Labels{hostKey: "c1"}
		}},
		{name: "selectors that disagree", want: "~disagree on " + hostKey, build: func(c *cluster) {
			c.groups("x")
			c.spec.NodePlacement.NodeSelector = v1alpha1.Labels{hostKey: "c1"}
			c.pod("p").Spec.NodeSelector = map[string]string{hostKey: "a1"}
		}},
		{name: "nodes in maintenance", nodes: "a1 a2 a3 a4", want: "a3 a4", build: func(c *cluster) {
			c.spec.MaintenanceLabels = v1alpha1.Labels{"lifecycle": "notready"}
			c.node("a1").Labels[v1alpha1.LabelMaintenance], c.node("a2").Labels["lifecycle"] = "true", "notready"
			c.node("a3").Labels[v1alpha1.LabelMaintenance], c.node("a3").Labels["lifecycle"] = "false", "ready"
		}},
		{name: "but not by a label that would have Karpenter ignore the pod", nodes: "a1", want: "a1", build: func(c *cluster) {
			const key = "node-role.kubernetes.io/rebooting"
			c.spec.MaintenanceLabels, c.node("a1").Labels[key] = v1alpha1.Labels{key: "true"}, "true"
		}},
		{name: "no room", build: func(c *cluster) { c.groups("x", 1); c.pod("first") }, want: "~every group is full"},
		{name: "no claim", build: func(c *cluster) { mount(c.pod("p"), "data", "lost") }, want: `waits: claim "lost" does not exist`},
	})
}

func TestUngateWritesEverythingAtOnce(t *testing.T) {
	c := newCluster("a1")
	c.spec.NodePlacement.Tolerations = []v1alpha1.Toleration{{Key: "own"}, {Key: "dedicated"}, {Key: "dedicated"}}
	pod := c.pod("p")
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "own"}}
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/other"}}
	expect(t, "wait", c.ungate("p"), "")
	expect(t, "pin", pod.Labels[v1alpha1.LabelRequestedGroup], "a")
	expect(t, "gates", fmt.Sprint(pod.Spec.SchedulingGates), "[{example.com/other}]")
	var keys []string
	for _, toleration := range pod.Spec.Tolerations {
		keys = append(keys, toleration.Key)
	}
	expect(t, "tolerations", strings.Join(keys, " "), "own dedicated")
}

func TestAnUngatedPodAfterAPolicyEdit(t *testing.T) {
	edited := func(groups string) func(*cluster) {
		return func(c *cluster) {
			c.groups("x=a")
			c.ungate("p")
			c.groups(groups)
		}
	}
	runScenarios(t, askAllowed("p"), []scenario{
		{name: "another group is added", build: edited("y=b x=a"), want: "a1"},
		{name: "its group grows", build: edited("x=a,b"), want: "a1"},
		{name: "a maintenance label is dropped", want: "~the pod must be deleted", build: func(c *cluster) {
			c.spec.MaintenanceLabels = v1alpha1.Labels{"pool": "db"}
			c.node("a1").Labels["pool"] = "db"
			edited("x=a")(c)
			c.spec.MaintenanceLabels = nil
		}},
		{name: "its group moves", build: edited("x=b"), want: "~the pod must be deleted"},
	})
}

func TestOnlyAGateOfItsAuthorsPromisesAMemberANode(t *testing.T) {
	for admitted, want := range map[string]bool{"": false, "true": true} {
		c := newCluster("a1")
		c.ungate("p")
		c.pod("p").Annotations[v1alpha1.AnnotationAdmitted], c.node("a1").Spec.Unschedulable = admitted, true
		if got := c.plan().AwaitsMaintenance("p"); got != want {
			t.Errorf("admitted=%q: it awaits the node's maintenance: %t", admitted, got)
		}
	}
}

package examples

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// nodePool is the part of Karpenter's NodePool that says what its nodes look like.
type nodePool struct {
	Spec struct {
		Template struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				Requirements []corev1.NodeSelectorRequirement
				Taints       []corev1.Taint
			}
		}
	}
}

// nodesFor returns the nodes that the pool could make for a pod, one for each zone that suits it.
func (s *scene) nodesFor(pool nodePool, pod *corev1.Pod) (nodes []cluster.Node) {
	template := pool.Spec.Template
	labels, zones := maps.Clone(template.Metadata.Labels), []string{}
	labels["karpenter.sh/nodepool"], labels["karpenter.sh/initialized"] = "db", "true"
	for _, offered := range template.Spec.Requirements {
		if offered.Key == corev1.LabelTopologyZone {
			zones = offered.Values
		}
		for _, asked := range pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions {
			if offered.Operator == corev1.NodeSelectorOpExists && asked.Key == offered.Key {
				labels[asked.Key] = asked.Values[0]
			}
		}
	}
	for _, zone := range zones {
		if labels[corev1.LabelTopologyZone] = zone; s.suits(pod, labels) {
			nodes = append(nodes, cluster.Node{Labels: maps.Clone(labels), Taints: template.Spec.Taints})
		}
	}
	return nodes
}

func (s *scene) suits(pod *corev1.Pod, labels map[string]string) bool {
	match, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	s.Must(err)
	return match
}

// The test plays Karpenter, in a cluster whose only node is outside the pool.
func TestKarpenter(t *testing.T) {
	for example, zones := range map[string]map[string]string{
		"karpenter":          {"rack1": "us-east-1a", "rack2": "us-east-1b", "rack3": "us-east-1c"},
		"karpenter-one-zone": {"rack1": "us-east-1a", "rack2": "us-east-1a", "rack3": "us-east-1a"},
	} {
		t.Run(example, func(t *testing.T) {
			s := newScene(t)
			var pool nodePool
			s.Must(yaml.Unmarshal(s.read(example+"/nodepool.yaml"), &pool))
			outside := s.AddNodes(1, cluster.Node{Zone: "us-east-1a"})[0]
			s.apply(example + "/db.yaml")

			var made []cluster.Node
			for name, group := range map[string]string{"db-0": "rack1", "db-1": "rack2", "db-2": "rack3"} {
				pod := s.WaitPending(name, group)
				if slices.ContainsFunc(made, func(node cluster.Node) bool { return s.suits(pod, node.Labels) }) {
					t.Fatalf("Karpenter would see room for %s on another rack's node", name)
				}
				nodes := s.nodesFor(pool, pod)
				if len(nodes) != 1 {
					t.Fatalf("the pool could make %v for %s, want a node in one zone", nodes, name)
				}
				made = append(made, nodes...)
				s.AddNodes(1, nodes[0])
			}
			pods := s.wantRacks(1, 0, "rack1", "rack2", "rack3")
			s.wantZones(pods, zones)
			if pods["db-0"].Spec.NodeName == outside {
				t.Error("db-0 is outside the pool")
			}
			wantEqual(t, "the warnings", nil, s.WaitCondition("db", v1alpha1.ConditionReady, metav1.ConditionTrue).Status.Warnings)
		})
	}
}

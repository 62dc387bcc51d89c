package health_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestAutoscalerWarnings(t *testing.T) {
	const (
		zonal   = "groups: [{name: a, zones: [a]}, {name: b, zones: [b]}]"
		oneZone = "groups: [{name: a, zones: [z]}, {name: b, zones: [z]}]"
	)
	gate := func(s *scene) {
		s.set().Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: v1alpha1.GateAssign}}
	}
	karpenter := func(s *scene) {
		for i := range s.Nodes {
			s.Nodes[i].Labels["karpenter.sh/nodepool"] = "db"
		}
	}
	elsewhere := func(s *scene) {
		s.Nodes[5].Labels["karpenter.sh/nodepool"] = "web"
	}
	hostEach := func(s *scene) {
		s.set().Template.Spec.Containers = []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 7000}}}}
	}
	localDisk := func(s *scene) {
		s.giveDisk("db-0", "a")
		s.Volumes[0].Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{"a1"}}},
		}}}}
	}
	kept := func(s *scene) { s.set().Template.Annotations = map[string]string{facts.AnnotationDoNotDisrupt: "true"} }
	noNodes := func(s *scene) { s.Nodes = nil }
	for _, tc := range []struct {
		name, spec, members, want string
		edits                     []func(*scene)
	}{
		{name: "no autoscaler", spec: aliased, members: "a@a1 b@a2"},
		{name: "one for other nodes", spec: zonal, members: "a@a1 b@b1", edits: []func(*scene){elsewhere}},
		{name: "no gate", spec: zonal, members: "a@a1 b@b1", edits: []func(*scene){karpenter}, want: "StatefulSet/db: Karpenter cannot see the groups"},
		{name: "a zone each", spec: zonal, members: "a@a1 b@b1", edits: []func(*scene){karpenter, gate}},
		{name: "one zone, with no node yet", spec: oneZone, members: "- -", edits: []func(*scene){gate}, want: "cannot tell the hosts of a, b apart"},
		{name: "with a host each", spec: oneZone, members: "- -", edits: []func(*scene){gate, hostEach}},
		{name: "without isolation", spec: oneZone + ", isolation: {mode: None}", members: "- -", edits: []func(*scene){gate}},
		{
			name: "with a rack label", members: "- -", edits: []func(*scene){gate},
			spec: "groups: [{name: a, nodeAffinityTerms: [{key: rack, values: [a]}]}, {name: b, nodeAffinityTerms: [{key: rack, values: [b]}]}]",
		},
		{name: "hostnames", spec: "groups: [{name: a, hostnames: [a1]}]", members: "a@a1", edits: []func(*scene){gate}, want: "one of the hostnames of a"},
		{name: "groups that are discovered", members: "a@a1 b@b1", edits: []func(*scene){gate}},
		{name: "from no nodes", members: "- -", edits: []func(*scene){gate, noNodes}, want: "List spec.groups"},
		{name: "a local disk", spec: zonal, members: "a@a1 b@b1", edits: []func(*scene){karpenter, gate, localDisk}, want: "do-not-disrupt"},
		{name: "whose node is kept", spec: zonal, members: "a@a1 b@b1", edits: []func(*scene){karpenter, gate, localDisk, kept}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newScene(t, tc.spec, tc.members)
			for _, edit := range tc.edits {
				edit(s)
			}
			wantOnly(t, health.AutoscalerWarnings(s.input().Plan), tc.want)
		})
	}
}

package health

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// AutoscalerWarnings describes the set-ups in which a node autoscaler would strand a member.
func AutoscalerWarnings(plan *placement.Plan) (warnings []string) {
	gated, gateless, packed, local := sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	seen := map[facts.Workload]bool{}
	for _, m := range plan.Members {
		if !m.Wanted || m.Guest || seen[m.Workload] {
			continue
		}
		seen[m.Workload] = true
		if !plan.ExpectsAutoscaler(m) {
			continue
		}
		name := string(m.Family)
		if m.Gated() {
			gated.Insert(name)
		} else {
			gateless.Insert(name)
		}
		if !m.Exclusive() {
			packed.Insert(name)
		}
		if plan.Autoscaled(m) && plan.NeedsLocalDisk(m) && !keepsItsNode(m) {
			local.Insert(name)
		}
	}
	warn := func(workloads sets.Set[string], applies bool, format string, args ...any) {
		if applies && len(workloads) > 0 {
			warnings = append(warnings, fmt.Sprintf("%.1000s: %.1000s", facts.List(sets.List(workloads)), fmt.Sprintf(format, args...)))
		}
	}
	spec := &plan.Policy.Spec
	warn(gateless, len(plan.Groups) > 1 || len(spec.NodePlacement.NodeSelector) > 0,
		"Karpenter cannot see the groups, and adds no node for a member that waits for its own. "+
			"Give the pods the scheduling gate %s, or set the chart's mutatingPolicy.enabled", v1alpha1.GateAssign)
	if len(packed) > 0 && plan.Isolating() {
		aliases := plan.Aliases()
		warn(packed, len(aliases) > 0, "a node autoscaler cannot tell the hosts of %s apart, so it sees room on another group's, and adds no node. "+
			"Give each group a value of one rack label in nodeAffinityTerms, and let the NodePool have that key with the operator Exists; "+
			"or give the pods required anti-affinity by host", facts.List(aliases))
	}
	byHostname := plan.ByHostname()
	warn(gated, len(byHostname) > 0, "no new node has one of the hostnames of %s, and Karpenter ignores a pod that asks for one. "+
		"Select the nodes by another label", facts.List(byHostname))
	warn(gated, len(spec.Groups) == 0 && len(plan.Groups) < max(int(spec.MinGroups), 2),
		"a group that has no node yet cannot be discovered, so no autoscaler adds one for it. List spec.groups")
	warn(local, true, "Karpenter replaces a node that has drifted or expired, and its local disks go with it. Annotate the pods "+
		"%s=true, and give the NodePool expireAfter: Never and no terminationGracePeriod. That also stops upgrades of the nodes' image",
		facts.AnnotationDoNotDisrupt)
	return warnings
}

func keepsItsNode(m *placement.Member) bool {
	if m.Set != nil && m.Set.Spec.Template.Annotations[facts.AnnotationDoNotDisrupt] == "true" {
		return true
	}
	return m.Pod != nil && m.Pod.Annotations[facts.AnnotationDoNotDisrupt] == "true"
}

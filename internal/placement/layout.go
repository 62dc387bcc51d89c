package placement

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Group is an isolation group, listed or discovered. It is immutable.
type Group struct {
	Name string
	// Cap is numInstances, or 0 for no cap.
	Cap int
	// Priority is the group's place in the order of filling, the highest first.
	Priority int

	// id is the group's column in a plan's groupCounts.
	id    int
	terms []facts.Term
	// digest identifies what Ungate writes for the group. Pods store it.
	digest func() string
	// cover holds the nodes that the terms and nodePlacement select.
	cover bitset.Set
	// domains holds the isolation domains of cover.
	domains bitset.Set
	// site is the one value of survive.topologyKey that the group lies in, or "".
	site string
}

// Nodes counts the nodes that the group covers.
func (g *Group) Nodes() int { return g.cover.Count() }

func (g *Group) weight() int { return max(g.Cap, 1) }

// Layout is one version of a policy laid over one view of the nodes. It is
// safe for concurrent use.
type Layout struct {
	Policy *v1alpha1.IsolationPolicy
	Nodes  *facts.Nodes
	// Tolerations are nodePlacement's, as a pod carries them.
	Tolerations []corev1.Toleration

	groupBy     string
	topologyKey string
	selector    map[string]string
	// key is equal for layouts whose nodePlacement is alike.
	key         string
	placed      bitset.Set
	maintenance bitset.Set
	domains     *facts.Partition

	maintenanceBarriers func() []barrier
	// anyShape is the shape of a member of which nothing is known.
	anyShape *facts.Shape

	listed       []*Group
	listedByName map[string]*Group
	discovered   facts.Memo[*Group]
	usable       facts.Memo[bitset.Set]
}

// NewLayout lays a policy, with its defaults applied, over the nodes.
func NewLayout(policy *v1alpha1.IsolationPolicy, nodes *facts.Nodes) *Layout {
	spec := &policy.Spec
	l := &Layout{
		Policy:       policy,
		Nodes:        nodes,
		topologyKey:  cmp.Or(string(spec.Isolation.TopologyKey), corev1.LabelHostname),
		selector:     map[string]string{},
		anyShape:     facts.ShapeOf(&corev1.Pod{}),
		listedByName: make(map[string]*Group, len(spec.Groups)),
	}
	l.maintenanceBarriers = sync.OnceValue(l.findMaintenanceBarriers)
	for key, value := range spec.NodePlacement.NodeSelector {
		l.selector[key] = string(value)
	}
	for _, t := range spec.NodePlacement.Tolerations {
		l.Tolerations = append(l.Tolerations, corev1.Toleration{
			Key: string(t.Key), Operator: t.Operator, Value: string(t.Value), Effect: t.Effect, TolerationSeconds: t.TolerationSeconds,
		})
	}
	l.key = fmt.Sprintf("%q%s", l.selector, facts.TolerationsKey(l.Tolerations))
	l.placed = nodes.Where(fmt.Sprintf("selector %q", l.selector), func(node *corev1.Node) bool {
		for key, want := range l.selector {
			if value, ok := node.Labels[key]; !ok || value != want {
				return false
			}
		}
		return true
	})
	l.maintenance = nodes.Where(fmt.Sprintf("maintenance %q", spec.MaintenanceLabels), func(node *corev1.Node) bool {
		return facts.Maintenance(node, spec.MaintenanceLabels) != ""
	})
	l.domains = nodes.Partition(l.topologyKey)

	if len(spec.Groups) == 0 {
		l.groupBy = cmp.Or(string(spec.GroupBy), corev1.LabelTopologyZone)
	}
	for i := range spec.Groups {
		g := l.newGroup(string(spec.Groups[i].Name), int(spec.Groups[i].NumInstances), termsOf(&spec.Groups[i]))
		g.Priority = int(spec.Groups[i].Priority)
		if l.listedByName[g.Name] == nil {
			g.id = len(l.listed)
			l.listed, l.listedByName[g.Name] = append(l.listed, g), g
		}
	}
	return l
}

func termsOf(g *v1alpha1.Group) []facts.Term {
	var terms []facts.Term
	add := func(key string, names []v1alpha1.Name) {
		if len(names) == 0 {
			return
		}
		t := facts.Term{Key: key, Values: make([]string, 0, len(names))}
		for _, name := range names {
			t.Values = append(t.Values, string(name))
		}
		terms = append(terms, t)
	}
	add(corev1.LabelTopologyZone, g.Zones)
	add(corev1.LabelTopologyRegion, g.Regions)
	add(corev1.LabelHostname, g.Hostnames)
	for _, t := range g.NodeAffinityTerms {
		add(string(t.Key), t.Values)
	}
	return terms
}

func (l *Layout) newGroup(name string, limit int, terms []facts.Term) *Group {
	g := &Group{Name: name, Cap: limit, terms: terms, cover: l.placed}
	for _, t := range terms {
		g.cover = g.cover.And(l.Nodes.Matching(t))
	}
	if len(terms) > 0 {
		g.domains = l.domains.Parts(g.cover)
	} else {
		g.domains = l.Nodes.Sets.Get("domains "+l.topologyKey+l.key, func() bitset.Set { return l.domains.Parts(g.cover) })
	}
	if survive := l.Policy.Spec.Survive; survive != nil {
		g.site = l.soleValue(g, string(survive.TopologyKey))
	}
	g.digest = sync.OnceValue(func() string {
		written := fmt.Sprintf("%q %q %q", name, terms, l.selector)
		if labels := l.Policy.Spec.MaintenanceLabels; len(labels) > 0 {
			written += fmt.Sprintf(" %q", labels)
		}
		return facts.ShortHash(written)
	})
	return g
}

// soleValue returns the one value that a label has on a group's nodes, or "".
// A group with no node yet is taken at the word of its terms.
func (l *Layout) soleValue(g *Group, key string) string {
	values := l.Nodes.Partition(key).Names(g.cover)
	for _, t := range g.terms {
		if len(values) == 0 && facts.StandardKey(t.Key) == facts.StandardKey(key) {
			values = t.Values
		}
	}
	if len(values) != 1 {
		return ""
	}
	return values[0]
}

// group returns the named group, or nil if the policy lists groups and lacks it.
func (l *Layout) group(name string) *Group {
	if l.groupBy == "" {
		return l.listedByName[name]
	}
	return l.discovered.Get(name, func() *Group {
		if _, labelled := l.Nodes.Partition(l.groupBy).Index[name]; name == v1alpha1.DefaultGroup && !labelled {
			return l.newGroup(name, 0, nil)
		}
		return l.newGroup(name, 0, []facts.Term{{Key: l.groupBy, Values: []string{name}}})
	})
}

// discover returns the groupBy values of the nodes that a shape allows.
func (l *Layout) discover(shape *facts.Shape) []string {
	return l.Nodes.Values.Get(l.groupBy+" "+l.key+"|"+shape.Key.Value(), func() []string {
		allowed := l.allowedFor(shape)
		// A node's name stands in for its hostname, and may be too long for a label.
		names := slices.DeleteFunc(l.Nodes.Partition(l.groupBy).Names(allowed), func(name string) bool {
			return len(name) > validation.LabelValueMaxLength
		})
		unlabelled := l.Nodes.Where("awaits labels", func(node *corev1.Node) bool {
			return slices.ContainsFunc(node.Spec.Taints, facts.PrecedesLabels)
		})
		if len(names) == 0 && !unlabelled.Contains(allowed) {
			return []string{v1alpha1.DefaultGroup}
		}
		return names
	})
}

// allowedFor returns the nodes that are meant for a shape, whatever state they are in.
func (l *Layout) allowedFor(shape *facts.Shape) bitset.Set {
	return l.Nodes.Where("allowed "+l.key+"|"+shape.Key.Value(), func(node *corev1.Node) bool {
		return shape.Selects(node) && shape.Tolerates(node, l.Tolerations, facts.IsPassing)
	}).And(l.placed)
}

// usableBy returns the nodes that admit a shape right now: by their labels and
// taints, and by not being in maintenance.
func (l *Layout) usableBy(shape *facts.Shape) bitset.Set {
	return l.usable.Get(shape.Key.Value(), func() bitset.Set {
		return l.Nodes.Where("admitting "+l.key+"|"+shape.Key.Value(), func(node *corev1.Node) bool {
			return shape.Selects(node) && shape.Tolerates(node, l.Tolerations, facts.IgnoreNone)
		}).AndNot(l.maintenance)
	})
}

// HeedsMaintenance is false for a guest that a check selects. No drain ends without
// it, so its own tolerations decide whether it may take a node in maintenance.
func (l *Layout) HeedsMaintenance(m *facts.Member) bool {
	return !m.Guest || m.Pod == nil || !l.Policy.Spec.Disruption.IsCheck(m.Pod.Labels)
}

// Isolating reports whether groups are kept apart.
func (l *Layout) Isolating() bool { return l.Policy.Spec.Isolation.Mode != v1alpha1.IsolationNone }

// TopologyKey returns the label whose values are the isolation domains.
func (l *Layout) TopologyKey() string { return l.topologyKey }

// Covers reports whether the group exists and covers the node.
func (l *Layout) Covers(group, node string) bool {
	g := l.group(group)
	i, known := l.Nodes.Index[node]
	return g != nil && known && g.cover.Has(i)
}

// InMaintenance reports whether the node is in maintenance under this policy.
func (l *Layout) InMaintenance(node string) bool {
	i, known := l.Nodes.Index[node]
	return known && l.maintenance.Has(i)
}

// WhyNoNodes explains a group that covers no node, with the values that nodes do have.
func (l *Layout) WhyNoNodes(g *Group) string {
	prefix := fmt.Sprintf("group %q covers no node", g.Name)
	if len(l.Nodes.All) == 0 {
		return prefix + ": the cluster has none"
	}
	left := l.placed
	if left.Empty() {
		return prefix + ": none matches nodePlacement.nodeSelector"
	}
	for _, t := range g.terms {
		next := left.And(l.Nodes.Matching(t))
		if next.Empty() {
			have := cmp.Or(facts.List(l.Nodes.Partition(t.Key).Names(left)), "no such label")
			return fmt.Sprintf("%s: it asks for %s in (%s), and the nodes have %s", prefix, t.Key, facts.List(t.Values), have)
		}
		left = next
	}
	return prefix
}

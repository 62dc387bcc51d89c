package facts

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// Reach is the nodes that can mount some volumes. A nil reach is every node.
type Reach struct {
	Nodes bitset.Set
	// Key is equal for reaches that were made alike.
	Key string
}

// ID returns Key, or "" for a nil reach.
func (r *Reach) ID() string {
	if r == nil {
		return ""
	}
	return r.Key
}

// And returns the nodes that are in both reaches. other must not be nil.
func (r *Reach) And(other *Reach) *Reach {
	if r == nil || r.Key == other.Key {
		return other
	}
	return &Reach{Nodes: r.Nodes.And(other.Nodes), Key: r.Key + other.Key}
}

// Narrow returns those of the nodes that are in reach. It may return nodes itself.
func (r *Reach) Narrow(nodes bitset.Set) bitset.Set {
	if r == nil {
		return nodes
	}
	return nodes.And(r.Nodes)
}

// Meets reports whether any of the nodes is in reach.
func (r *Reach) Meets(nodes bitset.Set) bool { return r == nil || r.Nodes.Meets(nodes) }

// Reach returns the nodes that can mount the volume.
func (n *Nodes) Reach(v *Volume) *Reach {
	return n.reaches.Get(v.Key, func() *Reach {
		found := bitset.New(len(n.All))
		var selector *nodeaffinity.LazyErrorNodeSelector
		if v.affinity != nil {
			selector = nodeaffinity.NewLazyErrorNodeSelector(v.affinity)
		}
		for i := range n.candidates(v.affinity).All() {
			node := n.All[i]
			if selector != nil {
				if match, _ := selector.Match(node); !match {
					continue
				}
			}
			// Like the stock filter, a node with no zone at all passes.
			zoneless := NodeValue(node, corev1.LabelTopologyZone) == "" && NodeValue(node, corev1.LabelTopologyRegion) == ""
			if zoneless || matchesAll(v.zones, node) {
				found.Add(i)
			}
		}
		return &Reach{Nodes: found, Key: v.Key}
	})
}

// candidates narrows a selector's nodes by index, so that a thousand local
// volumes do not each scan the cluster.
func (n *Nodes) candidates(selector *corev1.NodeSelector) bitset.Set {
	if selector == nil {
		return n.Every
	}
	found := bitset.New(len(n.All))
	for _, t := range selector.NodeSelectorTerms {
		at := slices.IndexFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && !slices.Contains(r.Values, "")
		})
		if at < 0 {
			return n.Every
		}
		found.AddAll(n.Matching(Term{Key: t.MatchExpressions[at].Key, Values: t.MatchExpressions[at].Values}))
	}
	return found
}

// Only returns the reach of one known node.
func (n *Nodes) Only(name string) *Reach {
	key := "node " + name
	return n.reaches.Get(key, func() *Reach {
		found := bitset.New(len(n.All))
		found.Add(n.Index[name])
		return &Reach{Nodes: found, Key: key}
	})
}

// SoleNode names the one node that can mount a local volume, or returns "".
func (n *Nodes) SoleNode(v *Volume) string {
	if !v.IsLocal(n) {
		return ""
	}
	if i := n.Reach(v).Nodes.Only(); i >= 0 {
		return n.All[i].Name
	}
	return ""
}

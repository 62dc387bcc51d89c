package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

// A member that has no other node keeps its share of the limit until its node's drain
// ends. Two nodes that were each half drained could use the limit up, and wait for
// each other. So a node is begun only if there is room to finish it, and all that were begun.

// wholeNodes shares one group's limit out by nodes.
type wholeNodes struct {
	*turn
	// on holds the members that have served, by the node that they are on or have left.
	on map[string][]*member
	// spare is the room that no node that was begun needs. promised holds those nodes.
	spare    int
	promised map[string]bool
	// full is true once a node has had to wait. Smaller ones must not overtake it for ever.
	full bool
}

func (t *turn) readNodes() {
	t.nodes = wholeNodes{turn: t, on: map[string][]*member{}}
	for _, m := range t.members {
		if m.lastNode != "" {
			t.nodes.on[m.lastNode] = append(t.nodes.on[m.lastNode], m)
		}
	}
}

// begun reports whether a member has left a node and is not back, or may be leaving.
func (n *wholeNodes) begun(node string) bool {
	return slices.ContainsFunc(n.on[node], func(m *member) bool {
		return m.down() && !m.guarded() || m.evicted || n.stored.hasPass(m.Name) && !m.overdue
	})
}

// reserve keeps room for the rest of each node that the turn's group has begun.
func (n *wholeNodes) reserve() {
	n.spare, n.promised = n.room(), map[string]bool{}
	for node := range n.on {
		if !n.begun(node) {
			continue
		}
		if need, whole := n.need(node); whole {
			n.spare, n.promised[node] = n.spare-need, true
		}
	}
}

// need returns how much more of the limit a node's drain takes. whole is false if its
// members can run elsewhere, and so go one by one. Those that can share one place.
func (n *wholeNodes) need(node string) (need int, whole bool) {
	if len(n.on[node]) < 2 {
		return 0, false
	}
	passing := 0
	for _, m := range n.on[node] {
		if m.group != n.group {
			continue
		}
		stuck := n.stuck(m)
		switch whole = whole || stuck; {
		case n.takesRoom(m):
		case stuck:
			// Even if the node is not draining. It may be before the member that has left is back.
			need++
		case m.draining:
			passing = 1
		}
	}
	return need + passing, whole
}

// stuck reports whether a member that is down, or would be, stays so until a drain ends.
func (t *turn) stuck(m *member) bool {
	return t.Placement.TiedTo(m.Name) != "" || t.Placement.AwaitsMaintenance(m.Name) || m.draining && t.Placement.WhyNoReturn(m.Name) != ""
}

// admit takes room for a member of the turn's group and the rest of its node, or gives it the verdict that there is none.
func (n *wholeNodes) admit(m *member) bool {
	if n.promised[m.Node] || m.recorded && !m.draining {
		// The node has its room, or batchOf has seen to that.
		return true
	}
	need, whole := n.need(m.Node)
	if !whole {
		need = 1
	}
	limit := n.limit(n.group)
	switch {
	case need == 0, !whole && (n.takesRoom(m) || m.down()):
		return true
	case need <= n.spare && !n.full:
		n.spare, n.promised[m.Node] = n.spare-need, whole
		return true
	case need > limit:
		m.wait(facts.WaitCrowded, "%d members on its node would be down until the drain ends, and only %d of %s may be", need, limit, n.group)
		return false
	case whole:
		m.wait(facts.WaitLimit, "the limit of %d for %s has no room yet for all the members on its node", limit, n.group)
	default:
		m.wait(facts.WaitLimit, "%d of %s are counted already, or go first", limit, n.group)
	}
	n.full = true
	return false
}

// batchOf returns up to size of some members of one group. Should their nodes be
// drained before they are back, the limit has room for the others that are tied there.
func (n *wholeNodes) batchOf(members []*member, size int) (batch []*member) {
	room, taken := n.limit(members[0].group), map[string]bool{}
	for _, m := range members {
		tied, need := n.Placement.TiedTo(m.Name) != "", 1
		if tied && taken[m.Node] {
			need = 0
		} else if tied {
			need = len(n.on[m.Node])
		}
		if len(batch) == 0 || len(batch) < size && need <= max(room, 0) {
			batch, room, taken[m.Node] = append(batch, m), room-need, taken[m.Node] || tied
		}
	}
	return batch
}

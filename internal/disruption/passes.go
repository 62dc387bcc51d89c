package disruption

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
)

// grantPasses keeps, ends and grants passes, and gives a verdict to each member that wants one.
func (t *turn) grantPasses() {
	var inTurn []*member
	if t.hasGroup {
		t.nodes.reserve()
	}
	for _, m := range t.members {
		if !m.guarded() || !m.draining && !m.recorded {
			continue
		}
		switch held := t.whyHeld(m); {
		case t.foreign || len(t.overlaps) > 0:
			m.wait(facts.WaitBudget, "another PodDisruptionBudget is in the way")
		case held.Waits() && !m.evicted:
			m.verdict.Wait = held
		case len(t.counted) == 0 && !t.held() || t.byLabel || m.evicted:
			m.verdict = Verdict{Leave: "the budget itself decides, and admits one eviction while all are Up"}
		case t.HandingOver(m.Pod.UID):
			m.wait(facts.WaitHandOver, "it is a seed, and is handing over")
		case m.lost():
			t.passLost(m)
		case len(t.counted) > 0 && !t.hasGroup:
			m.wait(facts.WaitTurn, "members of several groups are counted")
		case t.hasGroup && m.group != t.group:
			m.wait(facts.WaitTurn, "it is the turn of %s", t.group)
		case t.awaitNeighbours(m):
		case m.State == facts.Starting:
			if !m.Served || t.nodes.admit(m) {
				m.grant("it is its group's turn, and it is down already")
			}
		default:
			inTurn = append(inTurn, m)
		}
	}
	if len(t.counted) == 0 {
		inTurn = t.chooseGroup(inTurn)
	}
	t.passInTurn(inTurn)
}

// chooseGroup begins a turn while the budget is held, so that no eviction can, and
// returns that group's candidates. A batch goes first, once it is stored. Drains
// rotate, because a node that is only cordoned never uses its pass.
func (t *turn) chooseGroup(candidates []*member) []*member {
	for _, m := range candidates {
		m.wait(facts.WaitTurn, "the budget is held, and others get passes first")
	}
	if slices.ContainsFunc(t.members, func(m *member) bool { return m.inBatch }) {
		candidates = filter(candidates, func(m *member) bool { return m.recorded })
	}
	t.sortCandidates(candidates)
	for _, first := range candidates {
		t.group = first.group
		if t.nodes.reserve(); t.nodes.admit(first) {
			t.hasGroup, t.memory.lastChosen, t.memory.offered = true, first.Name, !first.recorded
			t.nodes.reserve()
			return filter(candidates, func(m *member) bool { return m.group == t.group })
		}
	}
	t.group = group{}
	return nil
}

func (m *member) wait(reason facts.WaitReason, format string, args ...any) {
	m.verdict = Verdict{Wait: facts.Because(reason, format, args...)}
}

func (m *member) grant(why string) { m.pass, m.verdict = true, Verdict{Leave: why} }

// passLost lets a lost member go in any group, because that takes nothing more
// down. But one that cannot come back until its node is drained must not go ahead
// of others there that may not go: its group and theirs would then each
// wait for the other. One that has never served is New once it has gone, and blocks nobody.
func (t *turn) passLost(m *member) {
	blocksNode := func(other *member) bool {
		return other.Node == m.Node && other.guarded() && !other.lost()
	}
	outOfTurn := !t.hasGroup || m.group != t.group || t.checks.forbid(m.group)
	switch stuck := m.Served && t.Placement.WhyNoReturn(m.Name) != ""; {
	case stuck && outOfTurn && slices.ContainsFunc(t.members, blocksNode):
		m.wait(facts.WaitReturn, "it could not come back until node %s is drained, and others there are out of turn", m.Node)
	case stuck && (t.awaitNeighbours(m) || !outOfTurn && !t.nodes.admit(m)):
	default:
		m.grant("it has Failed or is about to be replaced, so nothing more goes down")
	}
}

// passInTurn shares the limit among the members of the turn's group. A pass that
// ends makes room only once it has cooled.
func (t *turn) passInTurn(candidates []*member) {
	room := t.room()
	// More than the limit can be waiting for a check. They must not all go down again together.
	roomToRestart := t.limit(t.group) - len(filter(t.counted, func(m *member) bool { return t.takesRoom(m) && (m.down() || m.released) }))
	// A pod that merely falters opens nothing, or each blip would cost a cooling.
	open := len(t.counted) == 0 || slices.ContainsFunc(t.counted, func(m *member) bool { return m.group == t.group && m.taken })
	t.sortCandidates(candidates)
	var counted []*member
	othersWait := false
	for _, m := range candidates {
		switch {
		case !open && !m.counted():
			m.wait(facts.WaitRecovery, "no member of %s has been taken down, and one has yet to recover", t.group)
		case !t.nodes.admit(m):
			othersWait = true
		case m.lapsed && !m.down() && (roomToRestart > 0 || roomToRestart == 0 && m.released):
			if m.grant("it has yet to recover, and is counted already"); !m.released {
				roomToRestart--
			}
		case room < 0:
			m.wait(facts.WaitLimit, "more than %d of %s are counted", t.limit(t.group), t.group)
		case t.takesRoom(m):
			counted = append(counted, m)
		case !open:
			m.wait(facts.WaitRecovery, "no member of %s has been taken down, and it has yet to serve", t.group)
		case room == 0:
			othersWait = true
			m.wait(facts.WaitLimit, "%d of %s are counted already", t.limit(t.group), t.group)
		default:
			room--
			m.grant("it is its group's turn, and the limit has room")
		}
	}
	for _, m := range counted {
		switch fresh := t.stored.hasPass(m.Name) && !m.overdue; {
		case fresh, open && (m.down() || !othersWait):
			m.grant("it is counted already")
		case open:
			m.wait(facts.WaitLimit, "its pass lay unused, and another member waits for one")
		default:
			m.wait(facts.WaitRecovery, "no member of %s has been taken down, and it has yet to recover", t.group)
		}
	}
}

// sortCandidates puts first a member beside one that is down, of any policy, because a drain
// is at work on that node, and last one that has just had a pass. The rest rotate by name.
func (t *turn) sortCandidates(candidates []*member) {
	busyNodes := sets.New[string]()
	for _, m := range t.counted {
		if m.down() {
			busyNodes.Insert(t.nodeOf(m))
		}
	}
	var last string
	for name := range t.stored.released {
		last = max(last, name)
	}
	last = cmp.Or(last, t.Memory.lastChosen)
	rank := func(m *member) int {
		switch {
		case m.released || m.overdue:
			return 3
		case busyNodes.Has(m.Node) || t.awaitedOn(m.Node):
			return 0
		case m.Name > last:
			return 1
		}
		return 2
	}
	slices.SortFunc(candidates, func(a, b *member) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name)) })
}

// nodeOf returns where a member runs, or else the node that its disk ties it to.
func (t *turn) nodeOf(m *member) string {
	if m.Bound() {
		return m.Node
	}
	return t.Placement.TiedTo(m.Name)
}

// withdrawn names the members that lose their passes while they are Up, or may be in a moment.
func (t *turn) withdrawn() []string {
	return names(filter(t.counted, func(m *member) bool {
		return (m.State == facts.Up || m.State == facts.Faltering) && t.stored.hasPass(m.Name) && !m.pass
	}))
}

func (t *turn) verdicts() map[string]Verdict {
	verdicts := map[string]Verdict{}
	for _, m := range t.members {
		if m.verdict != (Verdict{}) {
			verdicts[m.Name] = m.verdict
		}
	}
	return verdicts
}

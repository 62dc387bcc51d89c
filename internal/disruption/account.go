package disruption

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Account is a decision as it is told to a person who asks why a drain waits.
type Account struct {
	t *turn
	// Verdicts is as in a Decision.
	Verdicts map[string]Verdict
	// Counted holds the members that the next turn waits for, in order of workload and ordinal.
	Counted []Counted
	// CheckCure says what to do about the check that fails, if one does.
	CheckCure string
}

// Counted is a member that has yet to recover.
type Counted struct {
	Name, Group string
	// Node is where its pod is, or else its local disk. It may be empty.
	Node string
	// Stalled is true for one that only a new pod would mend, and that may not go yet.
	Down, Stalled bool
	// Outside is true for one that is counted for as long as its pod names another policy.
	Outside bool
	// Doing is a sentence about it. Cure is empty if waiting will do.
	Doing, Cure string
}

// Explain decides as Decide does, and changes nothing. It does without the
// leader's Memory, so it cannot tell how much of a pass or a cooling is left.
func Explain(in Input) *Account {
	t := count(in)
	r := planRollouts(t)
	t.grantPasses()
	a := &Account{t: t, Verdicts: t.verdicts()}
	if t.checks.fail() {
		a.CheckCure = t.checks.failure.cure
	}
	for _, m := range t.counted {
		needsPod := m.lost() || m.outdated && r.ailsOnFormerRevision(r.updateOf(m), m)
		c := Counted{Name: m.Name, Group: m.Group, Node: t.nodeOf(m), Down: m.down(), Outside: m.yields(t.Owner.Name), Stalled: needsPod && m.draining && m.verdict.Wait.Waits()}
		c.Doing, c.Cure = t.describeCounted(m)
		a.Counted = append(a.Counted, c)
	}
	return a
}

// GetsPass reports whether a member has a pass, or is about to.
func (a *Account) GetsPass(name string) bool { return a.t.byName[name] != nil && a.t.byName[name].pass }

// WhyEndless says why some draining nodes could not all be empty at once, or returns "".
func (a *Account) WhyEndless(nodes sets.Set[string]) string {
	t := a.t
	members := filter(t.members, func(m *member) bool { return m.Served && nodes.Has(t.nodeOf(m)) })
	if !t.exceedsBudget(members, t.stuck) {
		return ""
	}
	allowed := "members of only one group may be down"
	if g, sole := soleGroup(members); sole {
		allowed = fmt.Sprintf("only %d of %s may be down", t.limit(g), g)
	}
	return fmt.Sprintf("%s must all go, %s could run nowhere else meanwhile, and %s", list(members), some(filter(members, t.stuck)), allowed)
}

package kubectl

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/placement"
)

// planReport is one policy as `plan` shows it. Scripts read its JSON.
type planReport struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Groups    []groupPlan       `json:"groups"`
	Members   []memberPlan      `json:"members"`
	Warnings  []string          `json:"warnings,omitempty"`
	Survival  []health.Survival `json:"survival,omitempty"`
	// Moves are the fewest that would make each StatefulSet even.
	Moves []movePlan `json:"eveningMoves,omitempty"`
}

type movePlan struct {
	Member    string `json:"member"`
	From      string `json:"from"`
	To        string `json:"to"`
	NeedsDisk bool   `json:"needsDisk,omitempty"`
}

type groupPlan struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
}

type memberPlan struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	// Node is where the member runs now.
	Node    string  `json:"node,omitempty"`
	Outcome outcome `json:"outcome"`
	// From is the group that a member that Moves leaves.
	From   string `json:"from,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fits lists the groups that a member with data and no record could be in.
	Fits []string `json:"fits,omitempty"`
}

type outcome string

const (
	// outcomeStays is a running member that could restart in its group.
	outcomeStays outcome = "Stays"
	// outcomeAdopted is a running pod that gets a group where it stands.
	outcomeAdopted outcome = "Adopted"
	// outcomeMoves is a member that gets another group at its next bind.
	outcomeMoves   outcome = "Moves"
	outcomeJoins   outcome = "Joins"
	outcomeReturns outcome = "Returns"
	// outcomeWaits is a new member that has no node.
	outcomeWaits outcome = "Waits"
	// outcomeStranded is a member with a group or data, whose next pod has no node.
	outcomeStranded outcome = "Stranded"
	// outcomeUnwanted is a member that its workload has scaled away.
	outcomeUnwanted outcome = "Unwanted"
)

func newPlanReport(plan *placement.Plan, members []memberPlan) *planReport {
	r := &planReport{Namespace: plan.Policy.Namespace, Name: plan.Policy.Name, Groups: []groupPlan{}, Members: members}
	for _, g := range plan.Groups {
		r.Groups = append(r.Groups, groupPlan{Name: g.Name, Nodes: g.Nodes()})
		if g.Nodes() == 0 {
			r.Warnings = append(r.Warnings, plan.WhyNoNodes(g))
		}
	}
	for _, shared := range plan.SharedDomains() {
		r.Warnings = append(r.Warnings, "not isolated: "+shared)
	}
	for _, uneven := range append(plan.OverCapacity(), plan.Uneven()...) {
		r.Warnings = append(r.Warnings, "not balanced: "+uneven)
	}
	if c := health.Resilience(plan); c.Status == metav1.ConditionFalse {
		r.Warnings = append(r.Warnings, "not resilient: "+c.Message)
	}
	r.Warnings, r.Survival = append(r.Warnings, health.Typos(plan)...), health.Survivals(plan)
	if len(plan.Tolerations) > 0 {
		r.Warnings = append(r.Warnings, "this assumes that the scheduler's allowedTolerationKeys allows nodePlacement.tolerations")
	}
	return r
}

func (r *planReport) count(o outcome) (n int) {
	for _, m := range r.Members {
		if m.Outcome == o {
			n++
		}
	}
	return n
}

func (r *planReport) verdict() string {
	stranded, waits := r.count(outcomeStranded), r.count(outcomeWaits)
	wanted := len(r.Members) - r.count(outcomeUnwanted)
	switch {
	case wanted == 0:
		return "no pod or StatefulSet names it; add one to the files, or use --adopt"
	case stranded > 0:
		return fmt.Sprintf("%d of %s would be stranded, and %d would wait", stranded, count(wanted, "member"), waits)
	case waits > 0:
		return fmt.Sprintf("%d of %s would wait", waits, count(wanted, "member"))
	}
	return fmt.Sprintf("every member would have a place (%s)", count(wanted, "member"))
}

func (o outcome) colour() colour {
	return map[outcome]colour{outcomeStranded: red, outcomeWaits: yellow}[o]
}

func (r *planReport) colour() colour {
	switch {
	case r.count(outcomeStranded) > 0:
		return red
	case r.count(outcomeWaits)+len(r.Warnings) > 0 || len(r.Members) == 0:
		return yellow
	}
	return green
}

func (r *planReport) moveLines() (lines []string) {
	for _, move := range r.Moves {
		line := fmt.Sprintf("%s: %q  # from %s", move.Member, move.To, move.From)
		if move.NeedsDisk {
			line += "; its volume cannot follow, so it needs a new, empty disk"
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *planReport) write(p *page) {
	p.coloured(r.colour(), "%s/%s: %s", r.Namespace, r.Name, r.verdict())
	var groups []string
	for _, g := range r.Groups {
		groups = append(groups, fmt.Sprintf("%s (%s)", g.Name, count(g.Nodes, "node")))
	}
	p.line("Groups: %s", cmp.Or(strings.Join(groups, ", "), "none"))

	rows := [][]string{{"MEMBER", "GROUP", "RUNS ON", "OUTCOME"}}
	why := map[outcome]*reasons{outcomeStranded: {}, outcomeWaits: {}, outcomeMoves: {}}
	var guesses []string
	for _, m := range r.Members {
		outcome := string(m.Outcome)
		if m.From != "" {
			outcome += " from " + m.From
		}
		rows = append(rows, []string{m.Name, cmp.Or(m.Group, "-"), cmp.Or(m.Node, "-"), outcome})
		if m.Reason != "" {
			why[m.Outcome].add(m.Name, m.Reason)
		}
		if len(m.Fits) > 0 {
			guesses = append(guesses, fmt.Sprintf("%s: %q  # fits %s", m.Name, m.Group, facts.List(m.Fits)))
		}
	}
	if len(r.Members) > 0 {
		p.line("")
		p.table(rows, func(row []string) colour { return outcome(row[len(row)-1]).colour() })
	}
	p.section("Stranded, now or at the next restart", why[outcomeStranded].lines())
	p.section("Waiting", why[outcomeWaits].lines())
	p.section("Without a group until the next restart", why[outcomeMoves].lines())
	p.section("These fit several groups. If their data has a rack, put it in spec.assignments", guesses)
	p.section("To make it even, put these in spec.assignments and restart the pods", r.moveLines())
	p.section("Survival", survivalLines(r.Survival))
	p.section("Warnings", r.Warnings)
}

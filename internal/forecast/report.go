package forecast

import (
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/placement"
)

// Report is what would become of one policy. Scripts read its JSON.
type Report struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Groups    []Group           `json:"groups"`
	Members   []Member          `json:"members"`
	Warnings  []string          `json:"warnings,omitempty"`
	Survival  []health.Survival `json:"survival,omitempty"`
	// Moves are the fewest that would make each StatefulSet even.
	Moves []Move `json:"eveningMoves,omitempty"`
}

// Move is a change of group that an assignment would make.
type Move struct {
	Member    string `json:"member"`
	From      string `json:"from"`
	To        string `json:"to"`
	NeedsDisk bool   `json:"needsDisk,omitempty"`
}

// Group is a group, and how many nodes it covers.
type Group struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
}

// Member is what would become of one member.
type Member struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	// Node is where the member runs now.
	Node    string  `json:"node,omitempty"`
	Outcome Outcome `json:"outcome"`
	// From is the group that a member that Moves leaves.
	From   string `json:"from,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fits lists the groups that a member with data and no record could be in.
	Fits []string `json:"fits,omitempty"`
}

// Outcome says whether a member would have a place, and how it would come by it.
type Outcome string

const (
	// Stays is a running member that could restart in its group.
	Stays Outcome = "Stays"
	// Adopted is a running pod that gets a group where it stands.
	Adopted Outcome = "Adopted"
	// Moves is a member that gets another group at its next bind.
	Moves Outcome = "Moves"
	// Joins is a new member that has a node.
	Joins Outcome = "Joins"
	// Returns is a member with a group or data, whose next pod has a node.
	Returns Outcome = "Returns"
	// Waits is a new member that has no node.
	Waits Outcome = "Waits"
	// Stranded is a member with a group or data, whose next pod has no node.
	Stranded Outcome = "Stranded"
	// Unwanted is a member that its workload has scaled away.
	Unwanted Outcome = "Unwanted"
)

func newReport(plan *placement.Plan, members []Member) *Report {
	r := &Report{Namespace: plan.Policy.Namespace, Name: plan.Policy.Name, Groups: []Group{}, Members: members, Survival: health.Survivals(plan)}
	for _, g := range plan.Groups {
		r.Groups = append(r.Groups, Group{Name: g.Name, Nodes: g.Nodes()})
	}
	return r
}

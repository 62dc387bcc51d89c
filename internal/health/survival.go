package health

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Survival is what the worst losses would leave of a workload of two or more.
// The kubectl plugin prints its JSON.
type Survival struct {
	// Workload has all of a Deployment's revisions, which serve together. It has all
	// the StatefulSets that are pinned to a group each, as StatefulSet/a+b+c.
	Workload facts.Workload `json:"workload"`
	Members  int            `json:"members"`
	Groups   int            `json:"groups"`
	// Placed counts the members that have a node. Only they can be left.
	Placed int `json:"placed"`
	// Ready counts those of them that are Ready now.
	Ready int `json:"ready"`
	// Zone and Host are nil if no member is in one.
	Zone *Loss `json:"worstZone,omitempty"`
	Host *Loss `json:"worstHost,omitempty"`
}

// Loss is what is left after the loss of one domain.
type Loss struct {
	// Domain is empty for the nodes that lack the label, which may all be in one.
	Domain      string `json:"domain"`
	MembersLeft int    `json:"membersLeft"`
	GroupsLeft  int    `json:"groupsLeft"`
	// ReadyLeft is the fewest Ready members that the loss of any one such domain would leave now.
	ReadyLeft int `json:"readyLeft"`
}

// Describe words a loss of the domain that key labels. It speaks of the layout, whoever is Ready.
func (s Survival) Describe(key string, loss *Loss) string {
	return fmt.Sprintf("losing %s would leave %s", loss.name(key), s.left(loss))
}

// DescribePresent is Describe, unless members that are not Ready would make the loss worse.
func (s Survival) DescribePresent(key string, loss *Loss) string {
	if loss.ReadyLeft == loss.MembersLeft {
		return s.Describe(key, loss)
	}
	return fmt.Sprintf("only %d of %d are Ready, and a %s that is lost now could leave %d; with all Ready and without %s, the layout has %s",
		s.Ready, s.Members, kindOf(key), loss.ReadyLeft, loss.name(key), s.left(loss))
}

func (s Survival) left(loss *Loss) string {
	text := fmt.Sprintf("%d of %d members, %d of %d groups", loss.MembersLeft, s.Members, loss.GroupsLeft, s.Groups)
	if s.Placed < s.Members {
		text += fmt.Sprintf(" (%d without a node)", s.Members-s.Placed)
	}
	return text
}

func (l *Loss) name(key string) string {
	switch kind := kindOf(key); {
	case l.Domain == "":
		return "the nodes that lack " + key
	case kind != key:
		return kind + " " + l.Domain
	}
	return key + "=" + l.Domain
}

// kindOf returns the word for what a label names, or else its key.
func kindOf(key string) string {
	return cmp.Or(map[string]string{corev1.LabelTopologyZone: "zone", corev1.LabelHostname: "host"}[key], key)
}

// Survivals reports on each workload of two or more members.
func Survivals(plan *placement.Plan) (survivals []Survival) {
	for _, l := range layoutsOf(plan) {
		s := l.Survival
		if l.anyIn(corev1.LabelTopologyZone) {
			s.Zone = l.worstLoss(corev1.LabelTopologyZone)
		}
		s.Host = l.worstLoss(corev1.LabelHostname)
		survivals = append(survivals, s)
	}
	return survivals
}

// layout is where the wanted members of one workload are.
type layout struct {
	Survival
	seats []seat
	guest bool
	// size is what a majority is taken of. It is the largest of a Deployment's
	// revisions, so that a rollout's surge asks for no more survivors.
	size int
}

type seat struct {
	group string
	node  *corev1.Node
	ready bool
}

func layoutsOf(plan *placement.Plan) (layouts []layout) {
	var order []facts.Workload
	families, together := map[facts.Workload][]*placement.Member{}, judgedWith(plan)
	for _, m := range plan.Members {
		if !m.Wanted {
			continue
		}
		family := cmp.Or(together[m.Family], m.Family)
		if families[family] == nil {
			order = append(order, family)
		}
		families[family] = append(families[family], m)
	}
	for _, family := range order {
		if len(families[family]) < 2 {
			continue
		}
		l, groups := layout{Survival: Survival{Workload: family, Members: len(families[family])}}, map[string]bool{}
		revisions := map[facts.Workload]int{}
		for _, m := range families[family] {
			revision := cmp.Or(together[m.Workload], m.Workload)
			revisions[revision]++
			l.size, l.guest = max(l.size, revisions[revision]), m.Guest
			if m.Group != "" {
				groups[m.Group] = true
			}
			if node := plan.Nodes.Get(m.Node); node != nil {
				l.seats = append(l.seats, seat{m.Group, node, m.State == facts.Up})
				if m.State == facts.Up {
					l.Ready++
				}
			}
		}
		l.Groups, l.Placed = len(groups), len(l.seats)
		layouts = append(layouts, l)
	}
	return layouts
}

func (l layout) anyIn(key string) bool {
	for _, s := range l.seats {
		if facts.NodeValue(s.node, key) != "" {
			return true
		}
	}
	return false
}

// worstLoss returns the loss that leaves the fewest members, then the fewest
// groups, or nil if no member has a node.
func (l layout) worstLoss(key string) (worst *Loss) {
	type home struct {
		domain string
		spread bool
	}
	members, ready, mostReady, homes := map[string]int{}, map[string]int{}, 0, map[string]home{}
	for _, s := range l.seats {
		domain := facts.NodeValue(s.node, key)
		if members[domain]++; s.ready {
			ready[domain]++
			mostReady = max(mostReady, ready[domain])
		}
		if h, known := homes[s.group]; s.group != "" {
			homes[s.group] = home{domain, h.spread || known && h.domain != domain}
		}
	}
	wholeGroups := map[string]int{}
	for _, h := range homes {
		if !h.spread {
			wholeGroups[h.domain]++
		}
	}
	for domain, n := range members {
		loss := &Loss{Domain: domain, MembersLeft: len(l.seats) - n, GroupsLeft: len(homes) - wholeGroups[domain], ReadyLeft: l.Ready - mostReady}
		if worst == nil || loss.compare(worst) < 0 {
			worst = loss
		}
	}
	return worst
}

func (l *Loss) compare(other *Loss) int {
	return cmp.Or(l.MembersLeft-other.MembersLeft, l.GroupsLeft-other.GroupsLeft, strings.Compare(l.Domain, other.Domain))
}

// Resilience returns the Resilient condition, in which guests have no say.
func Resilience(plan *placement.Plan) metav1.Condition { return resilience(plan, false) }

// resilience judges either the guests or the rest.
func resilience(plan *placement.Plan, guests bool) metav1.Condition {
	survive := plan.Policy.Spec.Survive
	key, reason, fine := corev1.LabelHostname, v1alpha1.ReasonOneHost, "no host holds a whole workload"
	if survive != nil {
		key, reason = string(survive.TopologyKey), v1alpha1.ReasonTooFewLeft
		fine = fmt.Sprintf("every workload of two or more keeps %s after the loss of any one %s", kept(survive), key)
	}
	var faults, unplaced []string
	for _, l := range layoutsOf(plan) {
		switch loss := l.worstLoss(key); {
		case l.guest != guests:
		case survive == nil:
			if loss != nil && loss.MembersLeft == 0 && l.Placed == l.Members {
				faults = append(faults, fmt.Sprintf("%s: %s", l.Workload, l.Describe(key, loss)))
			}
		case loss == nil:
			unplaced = append(unplaced, string(l.Workload))
		case loss.MembersLeft == 0 || survive.Keep != v1alpha1.KeepAny && 2*loss.MembersLeft <= l.size:
			faults = append(faults, fmt.Sprintf("%s: %s, and spec.survive asks for %s", l.Workload, l.Describe(key, loss), kept(survive)))
		}
	}
	switch {
	case len(faults) > 0:
		return newCondition(v1alpha1.ConditionResilient, metav1.ConditionFalse, reason, strings.Join(faults, "; "))
	case len(unplaced) > 0:
		return newCondition(v1alpha1.ConditionResilient, metav1.ConditionUnknown, v1alpha1.ReasonNotPlaced,
			"no member has a node yet in "+facts.List(unplaced))
	}
	return newCondition(v1alpha1.ConditionResilient, metav1.ConditionTrue, v1alpha1.ReasonSurvives, fine)
}

func kept(survive *v1alpha1.Survive) string {
	if survive.Keep == v1alpha1.KeepAny {
		return "a member"
	}
	return "a majority"
}

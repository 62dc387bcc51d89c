package placement_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (c *cluster) layout() *placement.Layout {
	policy := &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "db", CreationTimestamp: minute(0)}, Spec: c.spec}
	return placement.NewLayout(policy, facts.NewNodes(c.nodes))
}

func (c *cluster) input() placement.Input {
	in := placement.Input{
		Layout: c.layout(), Roster: c.roster, Dealt: c.dealt, Reserved: c.reserved, Storage: c.storage(),
		Claims: map[string]*facts.Claim{}, Volumes: map[string]*facts.Volume{}, Prebound: map[types.UID]*facts.Volume{},
		Promised: map[types.NamespacedName]*facts.Volume{},
	}
	for _, pod := range c.pods {
		in.Pods = append(in.Pods, facts.PodOf(pod, pod.Labels[v1alpha1.LabelPolicy]))
	}
	for _, set := range c.sets {
		in.StatefulSets = append(in.StatefulSets, facts.StatefulSetOf(set))
	}
	for _, claim := range c.claims {
		facts := facts.ClaimOf(claim)
		if in.Claims[claim.Name] = facts; facts.Record.Policy == "db" {
			in.Recorded = append(in.Recorded, facts)
		}
	}
	for _, volume := range c.volumes {
		facts := facts.VolumeOf(volume)
		if in.Volumes[volume.Name] = facts; facts.Claim != "" {
			in.Prebound[facts.Claim] = facts
		} else if facts.PromisedTo.Name != "" {
			in.Promised[facts.PromisedTo] = facts
		}
	}
	return in
}

// plan carries each result into the next.
func (c *cluster) plan() *placement.Plan {
	plan := placement.Compute(c.input())
	c.roster, c.dealt = plan.Roster(), plan.Dealt()
	return plan
}

func (c *cluster) room(node string, _ *facts.Shape) int {
	seats, set := c.seats[node]
	if !set {
		seats = c.defaultSeats
	}
	for _, pod := range c.pods {
		if pod.Spec.NodeName == node {
			seats--
		}
	}
	return max(seats, 0)
}

func (c *cluster) options(name string) (*placement.Options, string) {
	c.pod(name)
	plan := c.plan()
	return plan.Options(plan.Member(name), c.room)
}

// allowed returns the nodes that a member may take, or why it waits.
func (c *cluster) allowed(name string) string {
	options, wait := c.options(name)
	if wait != "" {
		return "waits: " + wait
	}
	var nodes []string
	for _, node := range c.nodes {
		if _, refusal := options.Check(node.Name); refusal == "" {
			nodes = append(nodes, node.Name)
		}
	}
	return strings.Join(nodes, " ")
}

// feasible returns the nodes that Check and the stock filters allow, cheapest first.
func (c *cluster) feasible(name string) (nodes []string, options *placement.Options) {
	options, wait := c.options(name)
	if wait != "" {
		return nil, nil
	}
	for _, node := range c.nodes {
		if _, refusal := options.Check(node.Name); refusal == "" && admits(node, c.pod(name)) && c.room(node.Name, nil) > 0 && c.mounts(name, node.Name) && !c.repels(name, node.Name) {
			nodes = append(nodes, node.Name)
		}
	}
	slices.SortStableFunc(nodes, func(a, b string) int { return cmp.Compare(options.Cost(a), options.Cost(b)) })
	return nodes, options
}

// admits knows node selectors, and takes no taint to be tolerated.
func admits(node *corev1.Node, pod *corev1.Pod) bool {
	return len(node.Spec.Taints) == 0 && labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels))
}

// diskOf returns the zone or host of a member's disk, or "".
func (c *cluster) diskOf(member string) string {
	for _, volume := range c.volumes {
		if volume.Name == "pv-"+member && volume.Spec.NodeAffinity != nil {
			return volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
		}
	}
	return ""
}

func (c *cluster) mounts(member, node string) bool {
	return strings.HasPrefix(node, c.diskOf(member)) && (!c.needsFreeDisk(member) || c.freeDisks[node] > 0)
}

func (c *cluster) repels(name, node string) bool {
	pod := c.pod(name)
	return pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil && slices.ContainsFunc(c.pods, func(other *corev1.Pod) bool {
		return other.Spec.NodeName == node && other.Labels["app"] == pod.Labels["app"]
	})
}

// schedule binds each pod in turn to its cheapest node. It returns the nodes,
// with "-" for a pod that waits.
func (c *cluster) schedule(names string) string {
	var placed []string
	for name := range strings.FieldsSeq(names) {
		node := "-"
		if nodes, options := c.feasible(name); len(nodes) > 0 {
			node = nodes[0]
			group, _ := options.Check(node)
			c.run(name, node, group)
			c.takeFreeDisk(name, node)
			c.plan()
		}
		placed = append(placed, node)
	}
	return strings.Join(placed, " ")
}

// dealOf lists every member's group, with "-" for none.
func dealOf(plan *placement.Plan) string {
	var groups []string
	for _, m := range plan.Members {
		groups = append(groups, cmp.Or(m.Group, "-"))
	}
	return strings.Join(groups, " ")
}

// expect compares exactly or, if want starts with "~", looks for the rest.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if part, partial := strings.CutPrefix(want, "~"); partial && !strings.Contains(got, part) || !partial && got != want {
		t.Errorf("%s = %q, want %q", what, got, want)
	}
}

// scenario builds a cluster, and says what one question about it should return.
type scenario struct {
	name  string
	nodes string
	build func(c *cluster)
	want  string
}

func runScenarios(t *testing.T, ask func(c *cluster) string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			c := newCluster(cmp.Or(s.nodes, "a1 b1 c1"))
			s.build(c)
			expect(t, "answer", ask(c), s.want)
		})
	}
}

func askDeal(c *cluster) string { return dealOf(c.plan()) }

func askAllowed(name string) func(*cluster) string {
	return func(c *cluster) string { return c.allowed(name) }
}

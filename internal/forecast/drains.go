package forecast

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Drains is a world of any number of namespaces, as its guarded policies would judge drains.
type Drains struct {
	world *World
	Sight
	// draining holds the nodes that are taken to be cordoned, and inService those of them that are known not to be.
	draining, inService sets.Set[string]
	policies            map[index.Key]*guarded
	index               *index.Index
	hosts               disruption.Hosts
}

// guarded is a policy that has spec.disruption. Its account is made when it is first needed.
type guarded struct {
	*index.Snapshot
	account *disruption.Account
}

// replay is a clock that stands where it is put.
type replay struct{ now time.Time }

func (r *replay) Now() time.Time                  { return r.now }
func (r *replay) Since(t time.Time) time.Duration { return r.now.Sub(t) }

// Sight is what is known of a world beside its objects.
type Sight struct {
	// Unattended says, by policy, why no scheduler looks after it.
	Unattended map[index.Key]string
	// NodesHidden is true if the world's nodes only stand in for the real ones.
	NodesHidden bool
	Now         time.Time
}

// Drains takes some nodes to be cordoned, as a drain would begin by doing.
func (w *World) Drains(nodes []string, sight Sight) *Drains {
	d := &Drains{world: w, Sight: sight, draining: sets.New(nodes...), inService: sets.New[string](), policies: map[index.Key]*guarded{}}
	objects, clock := index.Objects(*w), &replay{d.Now}
	objects.Nodes, objects.Pods = slices.Clone(w.Nodes), nil
	for i := range objects.Nodes {
		if node := &objects.Nodes[i]; d.draining.Has(node.Name) {
			if facts.Maintenance(node, nil) == "" && !d.NodesHidden {
				d.inService.Insert(node.Name)
			}
			node.Spec.Unschedulable = true
		}
	}
	d.index = index.New(clock, 1)
	d.index.Load(objects)
	// The scheduler saw each pod change when it did, and times a failure from then.
	for i := range w.Pods {
		clock.now = facts.PodOf(&w.Pods[i], "").ReadyChanged
		d.index.Load(index.Objects{Pods: w.Pods[i : i+1]})
	}
	clock.now = d.Now
	for _, policy := range w.Policies {
		key := index.Key{Namespace: policy.Namespace, Name: policy.Name}
		if policy.Spec.Disruption == nil {
			continue
		}
		if snapshot := d.index.Deal(key); snapshot.Planned() {
			d.policies[key] = &guarded{Snapshot: snapshot}
			d.hosts.Set(key, disruption.FootprintOf(snapshot.Plan.Policy, snapshot.Plan.Everyone(), snapshot.Plan))
		}
	}
	return d
}

// hopeful takes every member to have somewhere to run. Nodes that are hidden may have room.
type hopeful struct{ disruption.Placement }

func (hopeful) WhyNoReturn(string) string     { return "" }
func (hopeful) AwaitsMaintenance(string) bool { return false }

func (d *Drains) accountOf(g *guarded) *disruption.Account {
	if g.account == nil {
		_, budget := d.index.Budget(g.Key)
		var where disruption.Placement = g.Plan
		if d.NodesHidden {
			where = hopeful{g.Plan}
		}
		g.account = disruption.Explain(disruption.Input{
			Owner: disruption.Owner{IsolationPolicy: g.Policy.IsolationPolicy}, Budget: budget, Budgets: d.index.BudgetsOver(g.Key),
			Members: g.Plan.Everyone(), Sets: g.Plan.StatefulSets, Placement: where, Operation: g.Plan.Operation, CheckPods: d.index.CheckPods(g.Key),
			Neighbours: d.hosts.Neighbours(g.Key), HandingOver: d.handingOver(g), Now: d.Now,
		})
	}
	return g.account
}

// handingOver leaves out the seeds of nodes that are not cordoned yet. A hand-over takes a moment, and would hide what follows it.
func (d *Drains) handingOver(g *guarded) func(types.UID) bool {
	handingOver := g.Seeds(d.Now).HandingOver()
	return func(pod types.UID) bool {
		return handingOver(pod) && !slices.ContainsFunc(g.Plan.Members, func(m *placement.Member) bool {
			return m.Bound() && m.Pod.UID == pod && d.inService.Has(m.Node)
		})
	}
}

// guardOf returns the guarded policy that a pod names, or nil.
func (d *Drains) guardOf(pod *corev1.Pod) *guarded {
	return d.policies[index.Key{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.LabelPolicy]}]
}

// Obstacles says what would keep the nodes from all being empty at once, for as long as nobody acts.
func (d *Drains) Obstacles() []string {
	obstacles, concerned := sets.New[string](), sets.New[*guarded]()
	add := func(g *guarded, cause string) {
		if cause != "" {
			obstacles.Insert(fmt.Sprintf("policy %s: %s", g.Key, cause))
		}
	}
	for i := range d.world.Pods {
		pod := &d.world.Pods[i]
		if g := d.guardOf(pod); g != nil && d.draining.Has(pod.Spec.NodeName) {
			concerned.Insert(g)
			add(g, d.whyRefusedForGood(g, pod))
		}
	}
	for g := range concerned {
		add(g, d.accountOf(g).WhyEndless(d.draining))
		add(g, d.Unattended[g.Key])
	}
	return sets.List(obstacles)
}

// whyRefusedForGood returns "" for a member that may go, or need only wait.
func (d *Drains) whyRefusedForGood(g *guarded, pod *corev1.Pod) string {
	account := d.accountOf(g)
	switch wait := account.Verdicts[pod.Name].Wait; wait.Reason {
	case "":
		return ""
	case facts.WaitBudget, facts.WaitHold, facts.WaitCommand, facts.WaitPaused, facts.WaitApproval:
		return wait.Message
	case facts.WaitCheck:
		if len(account.Counted) == 0 {
			return wait.Message
		}
	default:
	}
	for _, m := range account.Counted {
		if dead := d.whyDead(m.Node); dead != "" {
			return fmt.Sprintf("%s is down, because node %s %s", m.Name, m.Node, dead)
		}
		if (m.Down || m.Outside) && m.Cure != "" && !d.draining.Has(m.Node) {
			return m.Doing
		}
	}
	return ""
}

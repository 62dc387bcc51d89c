package forecast

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Drains is a world of any number of namespaces, as its guarded policies would judge drains.
type Drains struct {
	world *World
	now   time.Time
	// unattended says, by policy, why no scheduler looks after it.
	unattended map[index.Key]string
	// draining holds the nodes that are taken to be cordoned, and cordoned those of them that are in maintenance already.
	draining, cordoned sets.Set[string]
	policies           map[index.Key]*guarded
	index              *index.Index
	hosts              disruption.Hosts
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

// Drains takes some nodes to be cordoned, as a drain would begin by doing.
func (w *World) Drains(nodes []string, unattended map[index.Key]string, now time.Time) *Drains {
	d := &Drains{
		world: w, now: now, unattended: unattended,
		draining: sets.New(nodes...), cordoned: sets.New[string](), policies: map[index.Key]*guarded{},
	}
	objects, clock := index.Objects(*w), &replay{now}
	objects.Nodes, objects.Pods = slices.Clone(w.Nodes), nil
	for i := range objects.Nodes {
		if node := &objects.Nodes[i]; d.draining.Has(node.Name) {
			if facts.Maintenance(node, nil) != "" {
				d.cordoned.Insert(node.Name)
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
	clock.now = now
	for _, policy := range w.Policies {
		key := index.Key{Namespace: policy.Namespace, Name: policy.Name}
		if policy.Spec.Disruption == nil {
			continue
		}
		if snapshot := d.index.Deal(key); snapshot.Planned() {
			d.policies[key] = &guarded{Snapshot: snapshot}
			d.hosts.Set(key, disruption.FootprintOf(key, snapshot.Plan.Everyone(), snapshot.Plan))
		}
	}
	return d
}

func (d *Drains) accountOf(g *guarded) *disruption.Account {
	if g.account == nil {
		_, budget := d.index.Budget(g.Key)
		g.account = disruption.Explain(disruption.Input{
			Owner: disruption.Owner{IsolationPolicy: g.Policy.IsolationPolicy}, Budget: budget, Budgets: d.index.Budgets(g.Key.Namespace),
			Members: g.Plan.Everyone(), Sets: g.Plan.StatefulSets, Placement: g.Plan, CheckPods: d.index.CheckPods(g.Key),
			Neighbours: d.hosts.Neighbours(g.Key), HandingOver: g.Seeds(d.now).HandingOver(), Now: d.now,
		})
	}
	return g.account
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
	lasting := []facts.WaitReason{facts.WaitBudget, facts.WaitHold, facts.WaitPaused, facts.WaitApproval}
	for i := range d.world.Pods {
		pod := &d.world.Pods[i]
		if g := d.guardOf(pod); g != nil && d.draining.Has(pod.Spec.NodeName) {
			concerned.Insert(g)
			if wait := d.accountOf(g).Verdicts[pod.Name].Wait; slices.Contains(lasting, wait.Reason) {
				add(g, wait.Message)
			}
		}
	}
	for g := range concerned {
		add(g, d.accountOf(g).WhyEndless(d.draining))
		add(g, d.unattended[g.Key])
	}
	return sets.List(obstacles)
}

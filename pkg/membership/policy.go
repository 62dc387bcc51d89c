package membership

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// storedPolicy is a policy as the API server has it.
type storedPolicy struct {
	*v1alpha1.IsolationPolicy
	// invalid is why the policy cannot be read. Its spec is then empty.
	invalid error
	// opaque is true if its status cannot be read either, and so must not be replaced.
	opaque bool
	// entries holds the stored roster by member.
	entries map[string]*v1alpha1.Member
}

func decodePolicy(raw *unstructured.Unstructured) *storedPolicy {
	s := &storedPolicy{IsolationPolicy: &v1alpha1.IsolationPolicy{}}
	if s.invalid = runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, s.IsolationPolicy); s.invalid != nil {
		rest := raw.DeepCopy()
		delete(rest.Object, "spec")
		s.IsolationPolicy = &v1alpha1.IsolationPolicy{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rest.Object, s.IsolationPolicy); err != nil {
			s.opaque = true
			s.IsolationPolicy = &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{
				Namespace: raw.GetNamespace(), Name: raw.GetName(), UID: raw.GetUID(), ResourceVersion: raw.GetResourceVersion(),
			}}
		}
	}
	s.ManagedFields = nil
	s.entries = make(map[string]*v1alpha1.Member, len(s.Status.Members))
	for i := range s.Status.Members {
		s.entries[s.Status.Members[i].Name] = &s.Status.Members[i]
	}
	return s
}

// policy is the state of a policy that exists, or that something names.
type policy struct {
	ns  *namespace
	key Key
	// pods, sets and recorded are the objects that name the policy.
	pods     map[string]*podEntry
	sets     map[string]*setEntry
	recorded map[string]*placement.Claim

	revision uint64
	stale    bool
	// writing admits one status write at a time, and seeding one change of seeds.
	writing, seeding turn

	life
}

// life is the state that belongs to one policy object, and goes with it.
type life struct {
	stored *storedPolicy
	// uncertain is true after a write that failed, and so may have committed.
	uncertain bool

	layout *placement.Layout
	// plan is nil until this replica leads.
	plan *placement.Plan
	// roster and dealt are the plan's, and may be ahead of what is stored.
	roster []v1alpha1.Member
	dealt  map[types.UID]string
	// families and claimNames are what the plan read. claimNames is built on demand.
	families   map[placement.Workload]bool
	claimNames map[string]bool

	// served holds the pods and claims that were seen Ready, until they are annotated.
	served    map[types.UID]bool
	goneSince map[string]time.Time
	// seedsBlocked is the last seed decision's Blocked.
	seedsBlocked string
}

func (ns *namespace) policy(name string) *policy {
	p := ns.policies[name]
	if p == nil {
		p = &policy{
			ns: ns, key: Key{Namespace: ns.name, Name: name},
			pods: map[string]*podEntry{}, sets: map[string]*setEntry{}, recorded: map[string]*placement.Claim{},
			writing: make(turn, 1), seeding: make(turn, 1),
		}
		ns.policies[name] = p
	}
	return p
}

func (p *policy) usable() bool { return p.stored != nil && p.stored.invalid == nil }

func (x *Index) putPolicy(next *storedPolicy) {
	p := x.namespace(next.Namespace).policy(next.Name)
	old := p.stored
	if old != nil && !newer(next.ResourceVersion, old.ResourceVersion) {
		return
	}
	if old == nil || old.UID != next.UID {
		p.life = life{}
	}
	p.stored = next
	switch {
	case old == nil || old.UID != next.UID || old.Generation != next.Generation || old.invalid != nil || next.invalid != nil:
		p.layout = nil
		p.merge(old)
		x.revise(p)
	case p.merge(old):
		x.revise(p)
	default:
		x.listener(p.key)
	}
	if old == nil || ownerOf(old) != ownerOf(next) {
		x.reindexOwned(p.ns, old, next)
	}
}

// merge takes in the entries that another writer has settled since old, and
// reports whether there were any.
func (p *policy) merge(old *storedPolicy) bool {
	if p.plan == nil || slices.Equal(old.Status.Members, p.stored.Status.Members) {
		return false
	}
	before := make(map[v1alpha1.Member]bool, len(old.Status.Members))
	for _, entry := range old.Status.Members {
		before[entry] = true
	}
	at := make(map[string]int, len(p.roster))
	for i, entry := range p.roster {
		at[entry.Name] = i
	}
	roster, merged := slices.Clone(p.roster), false
	for _, entry := range p.stored.Status.Members {
		switch i, known := at[entry.Name]; {
		case !entry.Settled || before[entry]:
		case !known:
			roster, merged = append(roster, entry), true
		case !roster[i].Settled:
			roster[i], merged = entry, true
		}
	}
	p.roster = roster
	return merged
}

func (x *Index) dropPolicy(gone *storedPolicy) {
	p := x.lookup(Key{Namespace: gone.Namespace, Name: gone.Name})
	if p == nil || p.stored == nil || p.stored.UID != gone.UID {
		return
	}
	old := p.stored
	p.life = life{}
	x.revise(p)
	x.reindexOwned(p.ns, old)
	x.tidy(p.ns, p)
}

// currentLayout lays a usable policy over the nodes as they are now.
func (x *Index) currentLayout(p *policy) *placement.Layout {
	if nodes := x.currentNodes(); p.layout == nil || p.layout.Nodes != nodes {
		p.layout = placement.NewLayout(p.stored.IsolationPolicy, nodes)
	}
	return p.layout
}

// currentPlan returns an up-to-date plan for a usable policy.
func (x *Index) currentPlan(p *policy) *placement.Plan {
	if p.plan != nil && !p.stale {
		return p.plan
	}
	if p.plan == nil {
		p.roster = p.stored.Status.Members
	}
	p.plan = placement.Compute(x.gather(p))
	p.roster, p.dealt, p.claimNames, p.stale = p.plan.Roster(), p.plan.Dealt(), nil, false
	p.noteServed()
	x.recomputations++
	return p.plan
}

// gather collects a policy's facts, and notes the families that they came from.
func (x *Index) gather(p *policy) placement.Input {
	in := placement.Input{
		Layout: x.currentLayout(p), Claims: p.ns.claims, Volumes: x.volumes, Prebound: x.prebound,
		Roster: p.roster, Dealt: p.dealt, Reserved: map[types.UID]placement.Reservation{},
		Pods: make([]*placement.Pod, 0, len(p.pods)),
	}
	p.families = map[placement.Workload]bool{}
	members := map[placement.Workload]int{}
	for _, e := range p.pods {
		in.Pods = append(in.Pods, e.facts())
		members[e.family]++
		if r := e.reservation; r != nil {
			in.Reserved[e.pod.UID] = r.Reservation
		}
	}
	for family := range members {
		p.families[family] = true
	}
	for name := range p.sets {
		p.families[placement.StatefulSetWorkload(name)] = true
	}
	owner := ownerOf(p.stored)
	if owner != "" {
		p.families[owner] = true
	}
	for family := range p.families {
		if pods := p.ns.families[family]; len(pods) > members[family] {
			for _, e := range pods {
				if e.policy != p.key.Name {
					in.Pods = append(in.Pods, e.facts())
				}
			}
		}
		if name, ok := family.StatefulSet(); ok && p.ns.sets[name] != nil {
			facts := p.ns.sets[name].facts()
			if family == owner && facts.Policy == "" {
				implied := *facts
				implied.Policy = p.key.Name
				facts = &implied
			}
			in.StatefulSets = append(in.StatefulSets, facts)
		}
	}
	for _, claim := range p.recorded {
		in.Recorded = append(in.Recorded, claim)
	}
	return in
}

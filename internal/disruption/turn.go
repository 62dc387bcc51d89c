package disruption

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// turn is who is counted, and so whose turn it is.
type turn struct {
	Input
	timers
	memory Memory

	// foreign is true if someone else's budget has the name of the policy's.
	foreign bool
	// intact is false if there is no budget or someone edited it. Nothing is
	// then known to have been covered, and stored is empty.
	intact bool
	stored contents
	// exposed is true if the stored budget does not name a member that is Up.
	exposed bool
	// byLabel is true if some member cannot be selected by name. Otherwise key is the label that holds the names.
	byLabel bool
	key     string
	// unguarded is true if the policy asks for no budget.
	unguarded bool
	// overlaps names the other budgets that select a member.
	overlaps []string

	checks checks
	// annotated, commanded and rolloutHold are the other holds, if they wait.
	annotated, commanded, rolloutHold facts.Wait
	// shares is true if the order among policies holds the budget.
	shares bool
	// split is true if a member's pod names another policy. Kubernetes would not see that
	// one fail, so a budget at rest would be safe only while the scheduler runs.
	split      bool
	strandings []stranding
	nodes      wholeNodes

	members []*member
	byName  map[string]*member
	// unrecorded names the members that the stored roster has as never having served.
	unrecorded sets.Set[string]
	// sizes counts each named group's members that have served. One that has not holds no data yet.
	sizes map[string]int
	// counted holds the members that have yet to recover.
	counted []*member
	// group has the turn, if hasGroup is true.
	group    group
	hasGroup bool
}

func count(in Input) *turn {
	t := &turn{Input: in, timers: timers{now: in.Now, speedup: in.Speedup}, foreign: foreign(in.Owner, in.Budget)}
	if t.unguarded = in.Owner.Spec.Disruption == nil; t.unguarded {
		t.Owner.IsolationPolicy = new(*in.Owner.IsolationPolicy)
		t.Owner.Spec.Disruption = &v1alpha1.Disruption{}
	}
	if in.Budget != nil && !t.foreign {
		if stored, intact := parse(in.Budget); intact {
			t.stored, t.intact = stored, true
		}
	}
	t.unrecorded = sets.New[string]()
	for _, entry := range in.Owner.Status.Members {
		if entry.History == v1alpha1.HistoryNew || entry.History == v1alpha1.HistoryRetired {
			t.unrecorded.Insert(entry.Name)
		}
	}
	t.collectMembers()
	t.findOverlaps()
	t.readChecks()
	t.memory = Memory{
		since: map[stay]time.Time{}, absences: make(map[string]absence, len(t.members)), lastChosen: in.Memory.lastChosen,
		shed: map[string]time.Time{}, unneeded: sets.New[string](),
	}
	t.annotated, t.commanded = t.readHold(), t.readCommand()
	for _, m := range t.members {
		t.judge(m)
	}
	t.suspectCanaries()
	t.counted = filter(t.members, (*member).counted)
	t.waiveChecks()
	t.excuseGroups()
	for _, m := range t.members {
		t.memory.absences[m.Name] = m.absence
		if !m.Served && !m.shed {
			t.memory.unneeded.Insert(m.Name)
		}
	}
	// A member that has never served keeps others from beginning a turn, but ends
	// none. It may need that turn to finish before it can be Ready.
	holders := filter(t.counted, (*member).holdsTurn)
	if len(holders) == 0 {
		holders = t.counted
	}
	t.group, t.hasGroup = soleGroup(holders)
	t.readNodes()
	t.readNeighbours()
	t.split = !t.byLabel && slices.ContainsFunc(t.members, (*member).outside)
	t.memory.offered = in.Memory.offered && !slices.ContainsFunc(t.counted, func(m *member) bool { return m.taken })
	if t.admitsOne() || t.onlyByPasses() && len(t.counted) == 0 {
		t.memory.atRestSince = cmp.Or(in.Memory.atRestSince, in.Now)
	}
	return t
}

// collectMembers includes guests only if the budget selects by label. Kubernetes
// then counts them as healthy, so minAvailable must count them too.
func (t *turn) collectMembers() {
	t.key = nameKey(t.Owner.IsolationPolicy, t.Members)
	t.byLabel = t.key == ""
	for name := range t.stored.released {
		t.byLabel = t.byLabel || !listable(name)
	}
	t.byName, t.sizes = make(map[string]*member, len(t.Members)), map[string]int{}
	for i := range t.Members {
		if m := &t.Members[i]; t.byLabel || !m.Guest {
			t.add(m)
		}
	}
	// Only the budget remembers these, and an eviction of one may still be in flight.
	remembered := sets.KeySet(t.stored.released)
	if t.intact {
		remembered = remembered.Union(sets.KeySet(t.Budget.Status.DisruptedPods))
	}
	for _, name := range sets.List(remembered) {
		if t.byName[name] == nil {
			t.add(&facts.Member{Name: name, State: facts.Retired, Served: true})
		}
	}
}

func (t *turn) add(known *facts.Member) {
	m := &member{Member: known, group: group{name: known.Group}}
	if m.Group == "" || m.yields(t.Owner.Name) {
		m.group = group{member: m.Name}
	}
	t.members, t.byName[m.Name] = append(t.members, m), m
}

func (t *turn) findOverlaps() {
	for _, pdb := range t.Budgets {
		if pdb.Name == Name(t.Owner.Name) {
			continue
		}
		selects := facts.SelectedBy(pdb)
		if slices.ContainsFunc(t.members, func(m *member) bool { return m.Enrolled && selects(m.Pod.Pod) }) {
			t.overlaps = append(t.overlaps, pdb.Name)
		}
	}
	slices.Sort(t.overlaps)
}

// judge finds out whether a member is counted, and why.
func (t *turn) judge(m *member) {
	if m.group.name != "" && m.Served && m.State != facts.Retired {
		t.sizes[m.group.name]++
	}
	if m.State != facts.Failed && m.MayFail() {
		t.lasted(m.Pod.Seen.ReadyChanged, facts.FailAfter)
	}
	m.draining = m.Enrolled && t.Placement.Draining(m.Member)
	m.joining = m.State == facts.New && t.AboutToBind.Has(m.Name) || m.State == facts.Up && t.unrecorded.Has(m.Name)
	if t.Budget != nil && !t.foreign && m.Served {
		_, m.evicted = t.Budget.Status.DisruptedPods[m.Name]
	}
	t.judgeRecovery(m)
	t.judgeShedding(m)
	if !t.unguarded {
		t.judgeRelease(m)
	}
}

// judgeRelease finds out whether an eviction that met no budget may be in flight.
func (t *turn) judgeRelease(m *member) {
	generation, stored := t.stored.released[m.Name]
	switch forgotten := m.Workload == ""; {
	case m.yields(t.Owner.Name):
		// It begins to cool once it is this policy's alone.
		m.released = true
	case !stored:
		// The budget is new or was edited, or a running pod has become a member.
		m.released = m.State == facts.Up && m.Enrolled && !t.stored.covers(m.Name)
		t.exposed = t.exposed || m.released
	case !m.placed() && !forgotten:
		// The pod is gone, and the next is not bound until the name is back on the
		// list. Like any budget, this one assumes that no request outlasts that.
	default:
		key := stay{t.Budget.UID, m.Name, generation}
		t.memory.since[key] = cmp.Or(t.Memory.since[key], t.now)
		if t.stored.covers(m.Name) {
			m.cooledAt = t.end(t.memory.since[key], CoolingTime)
			m.overdue = t.reached(m.cooledAt)
			m.released = !m.overdue
		} else {
			m.released, m.overdue = true, t.lasted(t.memory.since[key], PassTime)
		}
	}
}

// limit returns how many members of a group may be counted at once.
func (t *turn) limit(g group) int {
	if t.shareMeansOne() {
		return 1
	}
	return t.Owner.Spec.Disruption.Limit(t.sizes[g.name])
}

// takesRoom reports whether a member counts against the limit of the turn's group.
func (t *turn) takesRoom(m *member) bool {
	return m.counted() && m.group == t.group && (m.holdsTurn() || m.released && m.State != facts.Starting)
}

// room returns how many more members of the turn's group may be counted.
func (t *turn) room() int { return t.limit(t.group) - len(filter(t.counted, t.takesRoom)) }

// shareMeansOne is true if a share of one group would be a share of the whole database.
func (t *turn) shareMeansOne() bool {
	limit := t.Owner.Spec.Disruption.MaxUnavailable
	return limit != nil && limit.Type == intstr.String && len(t.sizes) == 1
}

// inForce reports whether the stored budget binds every eviction, so that a rollout may rely on it.
func (t *turn) inForce() bool {
	return t.intact && !t.exposed && len(t.overlaps) == 0 && Controls(t.Owner, t.Budget) &&
		!slices.ContainsFunc(t.counted, func(m *member) bool { return m.yields(t.Owner.Name) })
}

// admitsOne reports whether nobody is counted, and the stored budget would admit an eviction.
func (t *turn) admitsOne() bool {
	return len(t.counted) == 0 && t.inForce() &&
		t.Budget.Status.ObservedGeneration >= t.Budget.Generation && t.Budget.Status.DisruptionsAllowed > 0
}

// contents returns the budget that carries the decision out.
func (t *turn) contents() contents {
	next := contents{listed: sets.New[string](), key: t.key, byLabel: t.byLabel, released: map[string]int64{}, checks: t.checksRecord()}
	generation := int64(1)
	if t.Budget != nil {
		generation += t.Budget.Generation
	}
	held := len(t.overlaps) > 0 || t.held()
	for _, m := range t.members {
		// With no list there are no passes, and a budget that was held for a member
		// that is down would refuse that member's own eviction.
		held = held || m.released || m.counted() && (!t.byLabel || !m.down())
		// A budget that selects by label takes a Retired member's Ready pod for one more that is healthy.
		healthy := m.Enrolled && (m.State == facts.Up || t.byLabel && m.placed() && m.Pod.Ready)
		if !m.pass && (m.counted() || healthy) {
			next.listed.Insert(m.Name)
		}
		if m.pass || m.released {
			since, stored := t.stored.released[m.Name]
			if !stored || t.stored.covers(m.Name) != next.covers(m.Name) {
				since = generation
			}
			next.released[m.Name] = since
		}
	}
	next.minAvailable = len(next.listed)
	if !held {
		next.minAvailable = max(len(next.listed)-1, 0)
	}
	return next
}

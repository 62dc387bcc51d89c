package disruption

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// TestNoInterleavingTakesTwoGroupsDown searches every order of evictions, a
// lagging disruption controller, pods and reconciles, over three or four
// members. The reconciles call Decide. Each broken case leaves one rule out, and
// must find two groups down.
//
// Like any budget it assumes that the disruption controller never lags by a
// whole restart of a pod, and that an admitted request does not outlive its
// pod's replacement. It also assumes that CoolingTime outlasts a request, and
// that a Failed pod does not recover by itself: the manual lists that exception.
func TestNoInterleavingTakesTwoGroupsDown(t *testing.T) {
	for name, m := range map[string]model{
		"two groups":                   {},
		"a group larger than limit":    {groups: "aaab"},
		"three groups":                 {groups: "aabc", requests: 1},
		"a failure":                    {failures: 1},
		"a longer lag":                 {lag: 2},
		"two leaders":                  {leaders: 2},
		"scaling":                      {scaled: 0b010},
		"a limit of one":               {limit: 1, failures: 1},
		"an eviction before creation":  {uncreated: true},
		"broken: no cooling":           {omit: cooling},
		"broken: no cooling if new":    {omit: coolingIfNew, uncreated: true, limit: 1},
		"a new member":                 {fresh: 0b100, scaled: 0b100},
		"a new member in the turn":     {groups: "aaab", fresh: 0b0100, requests: 1},
		"a Failed member":              {failures: 1, fatal: true},
		"its own deletes":              {failures: 1, fatal: true, deletes: true, requests: 1},
		"a hold that comes and goes":   {pauses: true},
		"a hold, and a failure":        {pauses: true, failures: 1, requests: 1},
		"broken: a blip is a failure":  {omit: patience, failures: 1},
		"broken: deletes go unchecked": {omit: deletePrecondition, deletes: true, requests: 1},
		"broken: Gone is taken as New": {omit: history, groups: "abb"},
		"broken: no precondition":      {omit: precondition},
		"broken: pods are read first":  {omit: readOrder},
		"broken: disruptedPods unread": {omit: disruptedPods, failures: 1, lag: 2},
		"broken: no bind gate":         {omit: bindGate, scaled: 0b010},
		"broken: no list of names":     {omit: listOfNames, groups: "abb", scaled: 0b100, lag: 2},
	} {
		t.Run(name, func(t *testing.T) {
			states, peak, trace := m.search()
			t.Logf("%d states, at most %d down", states, peak)
			switch {
			case m.omit != none && trace == nil:
				t.Error("the search found no fault")
			case m.omit == none && trace != nil:
				t.Errorf("too many are down after:\n%s", strings.Join(trace, "\n"))
			case m.omit == none && peak != m.limit:
				t.Errorf("the budget never let %d be down", m.limit)
			}
		})
	}
}

type rule int

const (
	none rule = iota
	cooling
	coolingIfNew
	patience
	deletePrecondition
	history
	precondition
	readOrder
	disruptedPods
	bindGate
	listOfNames
)

// mask is a set of ordinals.
type mask uint8

func (m mask) len() int { return bits.OnesCount8(uint8(m)) }

// pods has a letter for each ordinal: Ready, Unready for a moment, Failed,
// Terminating, Pending, or '-' for none. t and p are T and P after a Ready pod was taken down.
type pods [4]byte

func (p pods) in(letters string) (m mask) {
	for i, letter := range p {
		if strings.IndexByte(letters, letter) >= 0 {
			m |= 1 << i
		}
	}
	return m
}

// visible hides what took a pod down, which no controller can see.
func (p pods) visible() pods {
	for i, letter := range p {
		if letter == 't' || letter == 'p' {
			p[i] -= 'a' - 'A'
		}
	}
	return p
}

type modelSpec struct {
	exists           bool
	listed, released mask
	minAvailable     int8
}

type modelStatus struct {
	observed, healthy bool
	allowed           int8
	disrupted         mask
}

// reconcile is one leader's progress: it has read the budget, or the pods, or has sent a write.
type reconcile struct {
	step              byte
	spec              modelSpec
	disrupted, cooled mask
	pods              pods
	wanted, fresh     mask
	// deleting holds the pods that it is about to delete.
	deleting mask
}

type world struct {
	pods pods
	// fresh holds the members that have never served.
	wanted, fresh mask
	// cache holds the disruption controller's view, then those that it has yet to see.
	cache  [3]pods
	behind int8
	spec   modelSpec
	status modelStatus
	// Evictions that were admitted and have not deleted yet: by no budget, by
	// a decrement, and because the pod was unready.
	free, counted, unready mask
	loops                  [2]reconcile
	failures               int8
}

type model struct {
	groups                        string
	limit, requests, lag, leaders int
	failures                      int8
	// fresh members start with a pending pod.
	scaled, fresh mask
	// Under fatal, a failure lasts. Under deletes, a rollout wants every member on another revision.
	uncreated, fatal, deletes bool
	// Under pauses, a rollout that has db-1 left may be paused at any decision.
	pauses bool
	omit   rule

	decided map[reconcile][]reconcile
}

func (m *model) all() mask { return 1<<len(m.groups) - 1 }

func (m *model) names(set mask) sets.Set[string] {
	names := sets.New[string]()
	for i := range m.groups {
		if set>>i&1 == 1 {
			names.Insert(fmt.Sprint("db-", i))
		}
	}
	return names
}

func (m *model) search() (states, peak int, trace []string) {
	m.groups, m.limit, m.requests = cmp.Or(m.groups, "aab"), cmp.Or(m.limit, 2), cmp.Or(m.requests, 2)
	m.lag, m.leaders, m.decided = cmp.Or(m.lag, 1), cmp.Or(m.leaders, 1), map[reconcile][]reconcile{}
	start := world{wanted: m.all(), fresh: m.fresh, failures: m.failures, free: 1}
	copy(start.pods[:], strings.Repeat("R", len(m.groups)))
	for i := range m.groups {
		if m.fresh>>i&1 == 1 {
			start.pods[i] = 'P'
		}
	}
	start.cache[0] = start.pods
	if !m.uncreated {
		listed := m.all() &^ m.fresh
		start.free, start.spec = 0, modelSpec{exists: true, listed: listed, minAvailable: int8(listed.len() - 1)}
	}
	queue, parents, seen := []world{start}, []int{0}, sets.New(start)
	for at := 0; at < len(queue); at++ {
		w := queue[at]
		down, groups := w.pods.in("tp"), 0
		peak = max(peak, down.len())
		for i, group := range m.groups {
			groups |= int(down>>i&1) << (group - 'a')
		}
		if mask(groups).len() > 1 || down.len() > m.limit && m.omit == none {
			for i := at; i > 0; i = parents[i] {
				trace = slices.Insert(trace, 0, fmt.Sprintf("%s %+v", queue[i].pods[:len(m.groups)], queue[i]))
			}
			return len(queue), peak, trace
		}
		visit := func(next world) {
			if !seen.Has(next) {
				seen.Insert(next)
				queue, parents = append(queue, next), append(parents, at)
			}
		}
		for i := range m.groups {
			m.evictionSteps(w, i, visit)
			m.podSteps(w, i, visit)
		}
		m.controllerSteps(w, visit)
		for leader := range m.leaders {
			m.reconcileSteps(w, leader, visit)
		}
	}
	return len(queue), peak, nil
}

func (m *model) setPod(w world, i int, letter byte, visit func(world)) {
	if int(w.behind) == m.lag {
		return
	}
	if w.pods[i] = letter; w.wanted>>i&1 == 0 {
		w.pods[i] = w.pods.visible()[i]
	}
	w.behind++
	w.cache[w.behind] = w.pods.visible()
	w.unready &^= 1 << i // Its resourceVersion precondition now fails.
	w.counted &^= w.pods.in("Pp-")
	w.free &^= w.pods.in("Pp-")
	w.fresh &^= w.pods.in("R")
	for leader := range w.loops {
		if m.omit != deletePrecondition {
			w.loops[leader].deleting &^= 1 << i
		}
	}
	visit(w)
}

// written dooms every reconcile that has read the budget to a conflict.
func (m *model) written(w world) world {
	for i, loop := range w.loops {
		if m.omit != precondition && loop.step != 'p' && loop.step != 'd' {
			w.loops[i] = reconcile{}
		}
	}
	return w
}

func (m *model) evictionSteps(w world, i int, visit func(world)) {
	bit := mask(1) << i
	running := w.pods.in("RUF")&bit != 0
	if running && w.spec.exists && w.free.len()+w.counted.len()+w.unready.len() < m.requests {
		next := w
		if w.spec.listed&bit == 0 {
			next.free |= bit
		} else if w.pods.in("UF")&bit != 0 && w.status.healthy {
			next.unready |= bit
		}
		visit(next)
		// After a conflict the handler does not look at the selector again.
		if w.status.observed && w.status.allowed > 0 {
			next = m.written(w)
			next.status.allowed--
			next.status.disrupted |= bit
			next.counted |= bit
			visit(next)
		}
	}
	for kind := range 3 {
		next := w
		requests := []*mask{&next.free, &next.counted, &next.unready}[kind]
		if *requests&bit == 0 {
			continue
		}
		*requests &^= bit
		visit(next) // It times out.
		if running {
			m.setPod(next, i, map[byte]byte{'R': 't', 'U': 'T', 'F': 'T'}[w.pods[i]], visit)
		}
	}
}

func (m *model) controllerSteps(w world, visit func(world)) {
	if w.behind > 0 {
		next := w
		next.cache, next.behind = [3]pods{w.cache[1], w.cache[2]}, w.behind-1
		visit(next)
	}
	if !w.spec.exists {
		return
	}
	kept := w.status.disrupted & w.spec.listed & w.cache[0].in("RUFP")
	afterExpiry := kept
	if w.behind == 0 {
		afterExpiry &= w.free | w.counted | w.unready
	}
	for _, disrupted := range []mask{kept, afterExpiry} {
		spare := int8((w.spec.listed & w.cache[0].in("R") &^ disrupted).len()) - w.spec.minAvailable
		next := m.written(w)
		next.status = modelStatus{true, spare >= 0 && w.spec.minAvailable > 0, max(spare, 0), disrupted}
		if next.status != w.status {
			visit(next)
		}
	}
}

func (m *model) podSteps(w world, i int, visit func(world)) {
	bit := mask(1) << i
	letter, wanted := w.pods[i], w.wanted&bit != 0
	if m.scaled == bit {
		next := w
		next.wanted ^= bit
		// A member that is scaled away is Retired, whatever took it down.
		next.pods[i] = w.pods.visible()[i]
		visit(next)
	}
	if !wanted && w.pods.in("RUFPp")&bit != 0 {
		m.setPod(w, i, 'T', visit)
	}
	switch {
	case !wanted && w.pods.in("Tt")&bit != 0:
		w.fresh |= bit
		m.setPod(w, i, '-', visit)
	case letter == 't':
		m.setPod(w, i, 'p', visit)
	case letter == 'T', letter == '-' && wanted:
		m.setPod(w, i, 'P', visit)
	case letter == 'U', w.pods.in("Pp")&bit != 0 && m.admits(w, bit):
		m.setPod(w, i, 'R', visit)
	case letter == 'R' && w.failures > 0:
		w.failures--
		m.setPod(w, i, map[bool]byte{false: 'U', true: 'F'}[m.fatal], visit)
	}
}

// admits is the bind gate: the stored budget lists the member, and so does any write in flight.
func (m *model) admits(w world, bit mask) bool {
	dropped := slices.ContainsFunc(w.loops[:], func(loop reconcile) bool {
		return loop.step == 'w' && loop.spec.listed&bit == 0
	})
	return m.omit == bindGate || !w.spec.exists || w.spec.listed&bit != 0 && !dropped
}

func (m *model) reconcileSteps(w world, leader int, visit func(world)) {
	loop := w.loops[leader]
	advance := func(to reconcile) {
		next := w
		next.loops[leader] = to
		visit(next)
	}
	readBudget := func(r reconcile) reconcile {
		r.spec, r.disrupted = w.spec, w.status.disrupted
		r.cooled = w.spec.released & w.spec.listed &^ (w.free | w.counted)
		return r
	}
	readPods := func(r reconcile) reconcile {
		r.pods, r.wanted, r.fresh = w.pods.visible(), w.wanted, w.fresh
		return r
	}
	send := func(r reconcile) {
		for _, next := range m.decide(r) {
			advance(next)
		}
	}
	advance(reconcile{}) // It crashes, or gives up.
	switch {
	case loop.step == 'b':
		send(readPods(loop))
	case loop.step == 'p':
		send(readBudget(loop))
	case loop.step == 'w':
		next := m.written(w)
		next.loops[leader], next.spec = reconcile{}, loop.spec
		next.status.observed = w.status.observed &&
			w.spec.listed == loop.spec.listed && w.spec.minAvailable == loop.spec.minAvailable
		visit(next)
	case loop.step == 'd':
		for i := range m.groups {
			if loop.deleting>>i&1 == 1 {
				m.setPod(w, i, map[byte]byte{'R': 't', 'p': 't', 't': 't', '-': '-', 'P': 'T', 'T': 'T', 'U': 'T', 'F': 'T'}[w.pods[i]], visit)
			}
		}
	case m.omit == readOrder:
		advance(readPods(reconcile{step: 'p'}))
	default:
		advance(readBudget(reconcile{step: 'b'}))
	}
}

// decide returns every write and delete that Decide makes of these reads, whichever
// members want a pass, are about to be bound or have a pass that has expired, and
// the write of a shutdown.
func (m *model) decide(r reconcile) []reconcile {
	steps, found := m.decided[r]
	if found {
		return steps
	}
	add := func(step reconcile) {
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	addWrite := func(write *policyv1.PodDisruptionBudget) {
		if spec := m.specOf(write); write != nil && spec != r.spec {
			add(reconcile{step: 'w', spec: spec})
		}
	}
	addWrite(Withdraw(testOwner("1"), m.object(r), m.names(m.all()).UnsortedList()))
	for draining := range m.all() + 1 {
		for _, expired := range []mask{r.cooled, r.cooled | r.spec.released&^r.spec.listed} {
			for _, atGate := range []mask{0, r.fresh} {
				decision := Decide(m.input(r, draining, expired, atGate))
				addWrite(decision.Write)
				if m.pauses {
					addWrite(Decide(paused(m.input(r, draining, expired, atGate))).Write)
				}
				for _, deletion := range decision.Delete {
					add(reconcile{step: 'd', deleting: 1 << deletion.Pod.Ordinal})
				}
			}
		}
	}
	m.decided[r] = steps
	return steps
}

func (m *model) specOf(write *policyv1.PodDisruptionBudget) (spec modelSpec) {
	if write == nil {
		return spec
	}
	c, _ := parse(write)
	spec = modelSpec{exists: true, minAvailable: int8(write.Spec.MinAvailable.IntVal)}
	for i := range m.groups {
		name := fmt.Sprint("db-", i)
		if c.covers(name) {
			spec.listed |= 1 << i
		}
		if c.released[name] > 0 {
			spec.released |= 1 << i
		}
	}
	return spec
}

func (m *model) input(r reconcile, draining, expired, atGate mask) Input {
	if m.omit == cooling {
		expired = r.spec.released & r.spec.listed
	}
	if m.omit == coolingIfNew && !r.spec.exists {
		r.spec = modelSpec{exists: true, listed: m.all()}
	}
	now := time.Unix(1e9, 0)
	in := Input{
		Owner: testOwner(fmt.Sprint(m.limit)), Budget: m.object(r), Placement: layout{draining: m.names(draining)},
		AboutToBind: m.names(atGate), HandingOver: func(types.UID) bool { return false },
		Memory: Memory{since: map[stay]time.Time{}}, Now: now,
	}
	for name := range m.names(expired) {
		in.Memory.since[stay{name: name, generation: 1}] = now.Add(-time.Hour)
	}
	set := &facts.StatefulSet{StatefulSet: &appsv1.StatefulSet{}, Policy: "db", End: len(m.groups)}
	if m.deletes {
		// An undo needs no canary, so it deletes the most.
		set.Spec.UpdateStrategy.Type, set.Status.UpdateRevision = appsv1.OnDeleteStatefulSetStrategyType, "old"
		in.Sets, in.Owner.Spec.Rollout = []*facts.StatefulSet{set}, &v1alpha1.Rollout{}
		in.Owner.Status.Rollouts = []v1alpha1.RolloutStatus{{StableRevision: "old", UpdateRevision: "old"}}
	}
	for i := range m.groups {
		in.Members = append(in.Members, m.member(r, i, set))
	}
	return in
}

func paused(in Input) Input {
	set := in.Members[0].Set
	set.Spec.UpdateStrategy.Type, set.Status.UpdateRevision = appsv1.OnDeleteStatefulSetStrategyType, "new"
	in.Sets, in.Owner.Spec.Rollout = []*facts.StatefulSet{set}, &v1alpha1.Rollout{Paused: true}
	for i, m := range in.Members {
		if m.Pod != nil && i != 1 {
			m.Pod.Revision = "new"
		}
	}
	return in
}

func (m *model) object(r reconcile) *policyv1.PodDisruptionBudget {
	if !r.spec.exists {
		return nil
	}
	c := contents{listed: m.names(r.spec.listed), key: appsv1.StatefulSetPodNameLabel, minAvailable: int(r.spec.minAvailable), released: map[string]int64{}}
	for name := range m.names(r.spec.released) {
		c.released[name] = 1
	}
	pdb := c.render(testOwner("1"), nil)
	pdb.Generation, pdb.Status.DisruptedPods = 1, map[string]metav1.Time{}
	if m.omit != disruptedPods {
		for name := range m.names(r.disrupted) {
			pdb.Status.DisruptedPods[name] = metav1.Time{}
		}
	}
	return pdb
}

func (m *model) member(r reconcile, i int, set *facts.StatefulSet) facts.Member {
	state := map[byte]facts.State{'R': facts.Up, 'U': facts.Faltering, 'F': facts.Failed}[r.pods[i]]
	switch {
	case state == facts.Faltering && m.omit == patience:
		state = facts.Failed
	case state != facts.New:
	case r.wanted>>i&1 == 0 && r.pods[i] != 'P':
		state = facts.Retired
	case r.fresh>>i&1 == 0 && m.omit != history:
		state = facts.Gone
	}
	member := facts.Member{Name: fmt.Sprint("db-", i), Group: m.groups[i : i+1], Set: set, Ordinal: i}
	setState(&member, state, time.Time{})
	switch {
	case member.Pod == nil:
	case r.pods[i] == 'T':
		member.Pod.DeletionTimestamp = &metav1.Time{}
	case r.pods[i] == '-':
		member.Pod, member.Enrolled = nil, false
	}
	if member.Pod != nil {
		member.Pod.Ordinal = i
	}
	if member.Pod != nil && m.omit == listOfNames {
		member.Pod.Labels = nil
	}
	return member
}

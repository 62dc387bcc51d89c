package disruption

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func testOwner(maxUnavailable string) Owner {
	policy := &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db", UID: "uid"}}
	policy.Spec.Disruption = &v1alpha1.Disruption{MaxUnavailable: new(intstr.Parse(maxUnavailable))}
	return Owner{IsolationPolicy: policy, Writer: "first"}
}

// setState gives a member that has served, unless it is New or Retired, a pod that fits a state.
func setState(m *facts.Member, state facts.State, now time.Time) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: m.Name, UID: types.UID(m.Name), Labels: map[string]string{
		v1alpha1.LabelPolicy: "db", appsv1.StatefulSetPodNameLabel: m.Name,
	}}}
	var revision string
	if m.Pod != nil {
		pod, revision = m.Pod.DeepCopy(), m.Pod.Revision
	}
	m.Node = cmp.Or(m.Node, "node-"+m.Name)
	pod.Spec.NodeName, pod.Status.Phase = m.Node, corev1.PodRunning
	if state == facts.New || state == facts.Gone {
		pod.Spec.NodeName, pod.Status.Phase, m.Node = "", corev1.PodPending, ""
	}
	wasReady := state == facts.Up || state == facts.Faltering || state == facts.Failed
	m.Pod = &facts.Pod{Pod: pod, Name: m.Name, Policy: "db", Revision: revision, Ready: state == facts.Up, Seen: facts.Seen{Ready: wasReady, ReadyChanged: now, Started: now}}
	m.State, m.Enrolled, m.Wanted, m.Workload = state, true, true, "StatefulSet/db"
	m.Served = wasReady || state == facts.Gone || state == facts.Starting && m.Served
	if state == facts.Retired {
		m.Pod, m.Enrolled, m.Wanted = nil, false, false
	}
}

// layout is a Placement that says what it is told to.
type layout struct {
	draining, stranded, awaiting, dead, lost sets.Set[string]
	tied                                     map[string]string
}

func (l layout) Draining(m *facts.Member) bool { return m.Bound() && l.draining.Has(m.Name) }
func (l layout) TiedTo(member string) string   { return l.tied[member] }

func (l layout) AwaitsMaintenance(member string) bool { return l.awaiting.Has(member) }

func (l layout) DisksLost(member string) bool { return l.lost.Has(member) }

func (l layout) WhyMayStillRun(member string) string {
	if l.dead.Has(member) {
		return "its node is dead"
	}
	return ""
}

func (l layout) WhyNoReturn(member string) string {
	if l.stranded.Has(member) {
		return "no node"
	}
	return ""
}

// scene is a policy, its stored budget and a clock. A member's group is the first letter of its name.
type scene struct {
	Input
	layout
	t           *testing.T
	handingOver sets.Set[types.UID]
	last        Decision
}

// atRest returns a scene whose members are Up, and whose budget has cooled.
func atRest(t *testing.T, maxUnavailable, names string) *scene {
	s := &scene{t: t, handingOver: sets.New[types.UID]()}
	s.layout = layout{
		draining: sets.New[string](), stranded: sets.New[string](), awaiting: sets.New[string](),
		dead: sets.New[string](), lost: sets.New[string](), tied: map[string]string{},
	}
	s.Input = Input{Owner: testOwner(maxUnavailable), Placement: s.layout, HandingOver: s.handingOver.Has, Now: time.Unix(1, 0)}
	s.add(names, facts.Up)
	s.after(0)
	s.after(CoolingTime)
	return s
}

func (s *scene) add(names string, state facts.State) {
	for name := range strings.FieldsSeq(names) {
		m := facts.Member{Name: name, Group: name[:1], Ordinal: len(s.Members)}
		if len(s.Sets) > 0 {
			m.Set = s.Sets[0]
		}
		s.Members = append(s.Members, m)
	}
	s.set(names, state)
}

func (s *scene) edit(names string, change func(*facts.Member)) {
	for name := range strings.FieldsSeq(names) {
		change(&s.Members[slices.IndexFunc(s.Members, func(m facts.Member) bool { return m.Name == name })])
	}
}

func (s *scene) set(names string, state facts.State) {
	s.edit(names, func(m *facts.Member) { setState(m, state, s.Now) })
}

func (s *scene) drain(names string) { s.draining.Insert(strings.Fields(names)...) }

func (s *scene) remove(name string) {
	s.Members = slices.DeleteFunc(s.Members, func(m facts.Member) bool { return m.Name == name })
}

// withSet puts the members into an OnDelete StatefulSet, on the revision v1.
func (s *scene) withSet(name string) *facts.StatefulSet {
	set := &facts.StatefulSet{StatefulSet: &appsv1.StatefulSet{}, Policy: "db", End: 100}
	set.Name, set.Status.UpdateRevision = name, "v1"
	set.Spec.UpdateStrategy.Type, set.Spec.PodManagementPolicy = appsv1.OnDeleteStatefulSetStrategyType, appsv1.ParallelPodManagement
	s.Sets = append(s.Sets, set)
	for i := range s.Members {
		if m := &s.Members[i]; m.Set == nil {
			m.Set, m.Pod.Revision = set, "v1"
		}
	}
	return set
}

// store does what the API server does with a write.
func (s *scene) store(write *policyv1.PodDisruptionBudget) {
	if s.Budget == nil || !equality.Semantic.DeepEqual(s.Budget.Spec, write.Spec) {
		write.Generation++
	}
	s.Budget = write
}

// observe does what the disruption controller does.
func (s *scene) observe() {
	if s.Budget == nil || s.Budget.Spec.MinAvailable == nil {
		return
	}
	held, _ := parse(s.Budget)
	spare := -s.Budget.Spec.MinAvailable.IntVal
	for _, m := range s.Members {
		if m.State == facts.Up && held.covers(m.Name) {
			spare++
		}
	}
	s.Budget.Status.ObservedGeneration, s.Budget.Status.DisruptionsAllowed = s.Budget.Generation, max(spare, 0)
}

// after lets time pass, and decides until there is nothing to store.
func (s *scene) after(d time.Duration) {
	s.t.Helper()
	s.Now = s.Now.Add(d)
	for range 8 {
		s.observe()
		s.last = Decide(s.Input)
		s.Memory, s.Owner.Status.Rollouts = s.last.Memory, s.last.Report.Rollouts
		s.Owner.Status.Disruption, s.Owner.Status.Operation = new(s.last.Report.Status), s.last.Report.Operation
		if s.last.Write == nil && !s.last.Record {
			return
		}
		s.Owner.ResourceVersion += "1"
		if s.last.Write != nil {
			s.store(s.last.Write)
		}
	}
	s.t.Fatalf("the decision never settles: %s", s)
}

// String gives the stored budget as "list/minAvailable released".
func (s *scene) String() string {
	c, _ := parse(s.Budget)
	listed := strings.Join(sets.List(c.listed), " ")
	if c.byLabel {
		listed = "*"
	}
	return fmt.Sprintf("%s/%s %v", listed, s.Budget.Spec.MinAvailable, sets.List(sets.KeySet(c.released)))
}

func (s *scene) want(d time.Duration, budget string) {
	s.t.Helper()
	s.after(d)
	if s.String() != budget {
		s.t.Fatalf("the budget is %q, want %q", s, budget)
	}
}

func (s *scene) wantCondition(got metav1.Condition, reason, phrase string) {
	s.t.Helper()
	healthy := slices.Contains([]string{v1alpha1.ReasonAllReady, v1alpha1.ReasonSharesHosts, v1alpha1.ReasonSplit, v1alpha1.ReasonBudgetInForce, v1alpha1.ReasonUpToDate}, reason)
	if got.Reason != reason || !strings.Contains(got.Message, phrase) || healthy != (got.Status == metav1.ConditionTrue) {
		s.t.Errorf("got %+v, want %s with %q", got, reason, phrase)
	}
}

func (s *scene) wantWait(member string, reason facts.WaitReason) {
	s.t.Helper()
	if got := s.last.Verdicts[member]; got.Wait.Reason != reason || got == (Verdict{}) {
		s.t.Errorf("the verdict on %s is %+v, want the wait %q", member, got, reason)
	}
}

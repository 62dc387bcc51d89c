package disruption

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	four    = "a0 a1 a2 b0"
	resting = four + "/3 []"
	held    = four + "/4 []"
	a1Open  = "a0 a2 b0/3 [a1]"
	a1Cools = four + "/4 [a1]"
	allCool = four + "/4 [a0 a1 a2 b0]"
)

// open takes a0 down, and gives a1 a pass.
func (s *scene) open() {
	s.t.Helper()
	s.set("a0", facts.Gone)
	s.drain("a1")
	s.want(0, a1Open)
}

func TestTheBudget(t *testing.T) {
	for name, test := range map[string]func(*scene){
		"a cordon does not choose the group": func(s *scene) {
			s.drain(four)
			s.want(0, resting)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonAllReady, "any one")
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonBudgetInForce, "bulkhead-db")
		},
		"the first eviction opens its group, up to the limit": func(s *scene) {
			s.drain(four)
			s.Budget.Status.DisruptedPods = map[string]metav1.Time{"a0": {}}
			s.want(0, a1Open)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonGroupDown, "group a, with at most 2 down; other groups wait for a0")
			s.wantWait("a1", "")
			s.wantWait("a2", facts.WaitLimit)
			s.wantWait("b0", facts.WaitTurn)
			want := v1alpha1.DisruptionStatus{Group: "a", Down: []string{"a0"}, Passes: []string{"a1"}}
			if !cmp.Equal(s.last.Report.Status, want) || s.last.Report.DrainsBlocked != 3 || s.last.Recheck != s.Now.Add(PassTime) {
				s.t.Errorf("got %+v", s.last)
			}
		},
		"a limit of one has no pass for a member that is Up": func(s *scene) {
			s.Owner = testOwner("66%")
			s.drain(four)
			s.set("a0", facts.Gone)
			s.want(0, held)
		},
		"a share of the only group is one member": func(s *scene) {
			s.Owner = testOwner("100%")
			s.set("b0", facts.New)
			s.drain(four)
			s.set("a0", facts.Gone)
			s.want(0, "a0 a1 a2/3 []")
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonBudgetInForce, "one member at a time")
		},
		"a member that has never served makes no second group, and no larger share": func(s *scene) {
			s.Owner = testOwner("100%")
			s.set("b0", facts.New)
			s.set("b0", facts.Starting)
			s.drain("a0 a1 a2")
			s.set("a0", facts.Gone)
			s.want(0, held)
		},
		"members that are starting get passes above the limit": func(s *scene) {
			s.Owner = testOwner("1")
			s.set("a0 a1", facts.Starting)
			s.add("a3", facts.Starting)
			s.drain(four + " a3")
			s.want(0, "a2 b0/2 [a0 a1 a3]")
		},
		"a pass on the budget of an earlier policy can be withdrawn": func(s *scene) {
			s.open()
			s.Owner.UID = "another"
			s.set("b0", facts.Faltering)
			next := Withdraw(s.Owner, s.Budget, Decide(s.Input).Withdraw)
			if next == nil || Controls(s.Owner, next) || len(Passes(s.Owner, next)) > 0 {
				s.t.Errorf("got %v", next)
			}
		},
		"a member whose group is not known makes no second group": func(s *scene) {
			s.Owner = testOwner("100%")
			s.edit("b0", func(m *facts.Member) { m.Group = "" })
			s.drain(four)
			s.set("a0", facts.Gone)
			s.want(0, held)
		},
		"a member that a new budget has yet to list has no pass to keep": func(s *scene) {
			s.Owner, s.Budget = testOwner("3"), nil
			s.set("b0", facts.New)
			s.drain(four)
			s.want(0, "a0 a1 a2/3 [a0 a1 a2]")
		},
		"a blip opens nothing, and costs no cooling": func(s *scene) {
			s.drain("a0 a1")
			s.set("a0", facts.Faltering)
			s.want(0, held)
			s.wantWait("a0", facts.WaitRecovery)
			s.set("a0", facts.Up)
			s.want(0, resting)
		},
		"a Failed member gets a pass in any group, and loses it if it recovers": func(s *scene) {
			s.Owner = testOwner("1")
			s.set("a0 b0", facts.Failed)
			s.drain("a1 b0")
			s.want(0, "a0 a1 a2/3 [b0]")
			s.set("b0", facts.Up)
			if got := Decide(s.Input).Withdraw; !slices.Equal(got, []string{"b0"}) {
				s.t.Errorf("%v are withdrawn at once, want b0", got)
			}
			s.want(0, four+"/4 [b0]")
		},
		"a Failed member does not leave a node that cannot be drained yet for good": func(s *scene) {
			s.edit("a0 a1", func(m *facts.Member) { m.Node = "shared" })
			s.set("b0", facts.Gone)
			s.set("a0", facts.Failed)
			s.drain("a0 a1")
			s.stranded.Insert("a0")
			s.want(0, held)
			s.wantWait("a0", facts.WaitReturn)
		},
		"one that has never served does, because it is then New": func(s *scene) {
			s.Owner.Spec.Rollout = &v1alpha1.Rollout{}
			s.add("a3 b1", facts.Starting)
			s.withSet("db").Status.UpdateRevision = "v2"
			s.edit("a0 a3", func(m *facts.Member) { m.Node = "shared" })
			s.drain("a0 a3")
			s.stranded.Insert("a3", "b1")
			s.want(0, four+" b1/5 [a3]")
		},
		"a member that is starting again gets a pass at a limit of one": func(s *scene) {
			s.Owner = testOwner("1")
			s.set("a0", facts.Starting)
			s.drain(four)
			s.want(0, "a1 a2 b0/3 [a0]")
		},
		"a New member blocks nobody until it is about to be bound": func(s *scene) {
			s.add("b1", facts.New)
			s.want(0, resting)
			s.AboutToBind = sets.New("b1")
			s.want(0, four+" b1/5 []")
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonGroupDown, "new members b1")
		},
		"a member that has never served ends no turn, and takes none of its limit": func(s *scene) {
			s.open()
			s.add("a3 b1", facts.Starting)
			s.want(0, "a0 a2 a3 b0 b1/5 [a1]")
		},
		"a member that has just joined is not evicted until the roster has that": func(s *scene) {
			s.Owner.Status.Members = []v1alpha1.Member{{Name: "b0", History: v1alpha1.HistoryNew}}
			s.want(0, held)
			s.Owner.Status.Members[0].History = v1alpha1.HistoryServed
			s.want(0, resting)
		},
		"a Retired member is not down": func(s *scene) {
			s.set("b0", facts.Retired)
			s.want(0, "a0 a1 a2/2 []")
		},
		"a replaced member is counted for minReadySeconds, and one that faltered is not": func(s *scene) {
			s.withSet("db").Spec.MinReadySeconds = 30
			s.want(0, resting)
			s.set("a0", facts.Faltering)
			s.want(0, held)
			s.set("a0", facts.Up)
			s.want(0, resting)
			s.set("a0", facts.Gone)
			s.want(0, held)
			s.set("a0", facts.Up)
			s.want(29*time.Second, held)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonCooling, "a0 must stay Ready until 1970-01-01T00:01:31Z, for minReadySeconds")
			s.want(time.Second, resting)
		},
		"the policy that pods are leaving counts them, and is drained by passes": func(s *scene) {
			s.withSet("db").Policy = "next"
			leave := func(m *facts.Member) { m.Enrolled, m.Pod.Policy = false, "next" }
			s.set("b0", facts.Starting)
			s.edit("b0", leave)
			s.want(0, held)
			s.set("b0", facts.Up)
			s.edit("b0", leave)
			s.want(0, "a0 a1 a2/3 []")
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonMembersNotNamed, "does not cover b0")
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonSplit, "would not see b0 fail")
			s.drain("a1")
			s.wantPasses(0, "a1")
		},
		"the policy that they come to is held until the last has come, and has cooled": func(s *scene) {
			s.withSet("db")
			s.edit("b0", func(m *facts.Member) { m.Enrolled, m.Pod.Policy = false, "former" })
			s.want(0, four+"/4 [b0]")
			s.want(time.Hour, four+"/4 [b0]")
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonMembersNotNamed, "does not cover b0")
			s.set("b0", facts.Up)
			s.want(0, four+"/4 [b0]")
			s.want(CoolingTime, resting)
		},
		"a seed that is handing over gets no pass": func(s *scene) {
			s.set("a0", facts.Gone)
			s.drain("a1 a2")
			s.handingOver.Insert("a1")
			s.want(0, "a0 a1 b0/3 [a2]")
		},
		"the node that is being drained comes first": func(s *scene) {
			s.drain(four)
			s.edit("a2", func(m *facts.Member) { m.Node = "shared" })
			s.tied["a0"] = "shared"
			s.set("a0", facts.Gone)
			s.want(0, "a0 a1 b0/3 [a2]")
		},
		"members without a group share none": func(s *scene) {
			s.edit(four, func(m *facts.Member) { m.Group = "" })
			s.drain(four)
			s.set("a0", facts.Gone)
			s.want(0, held)
		},
		"a used pass needs no cooling if it ends before the next pod is bound": func(s *scene) {
			s.open()
			s.set("a1", facts.Gone)
			s.want(0, held)
			s.set("a0 a1", facts.Up)
			s.want(0, resting)
		},
		"one that ends later does": func(s *scene) {
			s.open()
			s.draining.Clear()
			s.set("a1", facts.Starting)
			s.want(0, a1Cools)
			s.set("a0 a1", facts.Up)
			s.want(CoolingTime-1, a1Cools)
			s.want(1, resting)
		},
		"a failure in another group ends the passes": func(s *scene) {
			s.open()
			s.set("b0", facts.Faltering)
			s.want(0, a1Cools)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonSeveralGroupsDown, "a0 (a), b0 (b)")
		},
		"an unused pass ends once the group has recovered": func(s *scene) {
			s.open()
			s.set("a0", facts.Up)
			s.want(PassTime-1, a1Open)
			s.want(1, a1Cools)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonCooling, "a1")
			s.want(CoolingTime-1, a1Cools)
			s.want(1, resting)
		},
		"an unused pass stays while nobody else wants it": func(s *scene) {
			s.open()
			s.want(time.Hour, a1Open)
		},
		"an unused pass goes to the next in turn once it has cooled": func(s *scene) {
			s.open()
			s.drain("a2")
			s.want(PassTime, a1Cools)
			s.want(CoolingTime, "a0 a1 b0/3 [a2]")
		},
		"a pass that was given again cools again, even if that was not seen": func(s *scene) {
			s.open()
			s.store(Withdraw(s.Owner, s.Budget, []string{"a1"}))
			regrant := Decide(s.Input)
			s.Memory = regrant.Memory
			s.store(regrant.Write)
			s.store(Withdraw(s.Owner, s.Budget, []string{"a1"}))
			s.set("a0", facts.Up)
			s.want(CoolingTime, a1Cools)
		},
		"a new leader writes, and waits afresh": func(s *scene) {
			s.open()
			s.set("a0", facts.Up)
			s.want(PassTime, a1Cools)
			s.Memory, s.Owner.Writer = Memory{}, "second"
			if Admits(s.Owner, s.Budget, "a2", false) || !Admits(s.Owner, s.Budget, "a2", true) {
				s.t.Error("before the write, only a returning member should be admitted")
			}
			s.want(CoolingTime, a1Cools)
			if !Admits(s.Owner, s.Budget, "a2", false) {
				s.t.Error("the writer was not rewritten")
			}
		},
		"the gate admits only those that are listed": func(s *scene) {
			s.open()
			for name, want := range map[string]bool{"a0": true, "a1": false, "a3": false, nobody: false} {
				if Admits(s.Owner, s.Budget, name, true) != want || Admits(s.Owner, nil, name, false) || !Admits(s.Owner, nil, name, true) {
					s.t.Errorf("%s: want %t, and with no budget only if it has served", name, want)
				}
			}
		},
		"a shutdown ends the passes": func(s *scene) {
			s.open()
			s.store(Withdraw(s.Owner, s.Budget, []string{"a1"}))
			if s.String() != a1Cools || Withdraw(s.Owner, s.Budget, []string{"a1"}) != nil {
				s.t.Errorf("the budget is %s", s)
			}
		},
		"a shutdown voids a write that may be in flight, and changes nothing else": func(s *scene) {
			s.want(0, resting)
			s.Owner.Writer = "after a lost write"
			if s.store(Withdraw(s.Owner, s.Budget, nil)); s.String() != resting || s.Budget.Annotations[v1alpha1.AnnotationWriter] != s.Owner.Writer {
				s.t.Errorf("the budget is %s, with %v", s, s.Budget.Annotations)
			}
		},
		"a pass ends at once though its member falters": func(s *scene) {
			s.open()
			s.set("a1 b0", facts.Faltering)
			if got := Decide(s.Input).Withdraw; !slices.Equal(got, []string{"a1"}) {
				s.t.Errorf("got %v", got)
			}
		},
		"a member that leaves with a pass stays listed until it has cooled": func(s *scene) {
			s.open()
			s.remove("a1")
			s.want(0, a1Cools)
			s.want(CoolingTime, "a0 a2 b0/3 []")
		},
		"a running pod that becomes a member cools": func(s *scene) {
			s.add("b1", facts.Up)
			s.want(0, four+" b1/5 [b1]")
		},
		"a budget that precedes its pods does not cool": func(s *scene) {
			s.Budget = nil
			s.set(four, facts.New)
			s.want(0, "/0 []")
		},
		"a deleted budget comes back cooling": func(s *scene) {
			s.Budget = nil
			s.want(0, allCool)
			s.want(CoolingTime, resting)
		},
		"a member that crashes while a new budget cools can still be drained": func(s *scene) {
			s.Owner, s.Budget = testOwner("1"), nil
			s.want(0, allCool)
			s.set("a0", facts.Failed)
			s.drain("a0")
			s.want(CoolingTime, "a1 a2 b0/3 [a0]")
		},
		"an edited spec is put right, and cools": func(s *scene) {
			edited := s.Budget.DeepCopy()
			edited.Spec.MinAvailable, edited.Spec.MaxUnavailable = nil, new(intstr.FromInt32(4))
			s.store(edited)
			s.want(0, allCool)
		},
		"an edited annotation does not cut cooling short": func(s *scene) {
			s.Budget.Annotations[v1alpha1.AnnotationReleased] = "null"
			s.want(0, allCool)
		},
		"others' metadata is kept": func(s *scene) {
			s.Budget.Annotations["note"] = "x"
			s.open()
			if s.Budget.Annotations["note"] != "x" {
				s.t.Error("the annotation is gone")
			}
		},
		"someone else's budget of the same name is not touched": func(s *scene) {
			s.Budget.OwnerReferences, s.Budget.Annotations = nil, nil
			s.remove("a0")
			s.want(0, resting)
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonBudgetNotWritten, "does not belong")
			s.last.Report.NotWritten(s.Owner, nil, errors.New("100% no"))
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonBudgetNotWritten, "100% no")
		},
		"the budget of an earlier policy of that name is taken over as it is": func(s *scene) {
			s.open()
			s.Owner.UID = "another"
			if s.want(0, a1Open); !Controls(s.Owner, s.Budget) {
				s.t.Errorf("its owners are %v", s.Budget.OwnerReferences)
			}
		},
		"an overlap holds the budget at zero": func(s *scene) {
			s.Budgets = []*policyv1.PodDisruptionBudget{s.Budget, {}, {ObjectMeta: metav1.ObjectMeta{Name: "mine"}}}
			s.want(0, resting)
			s.Budgets[2].Spec.Selector = &metav1.LabelSelector{}
			s.set("a0", facts.Gone)
			s.drain("a1")
			s.want(0, four+"/4 []")
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonOverlappingBudget, "PodDisruptionBudget mine,")
			s.wantWait("a1", facts.WaitBudget)
		},
		"a member that cannot be named is covered by the label, with no passes": func(s *scene) {
			s.edit("b0", func(m *facts.Member) { m.Pod.Labels = map[string]string{} })
			s.set("a0", facts.Gone)
			s.drain("a1")
			s.want(0, "*/3 []")
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonMembersNotNamed, "cannot name b0")
		},
		"a guest is left out, unless the label would select it": func(s *scene) {
			s.add("guest", facts.Up)
			s.edit("guest", func(m *facts.Member) { m.Guest, m.Pod.Labels = true, map[string]string{} })
			s.want(0, resting)
			s.wantCondition(s.last.Report.Guarded, v1alpha1.ReasonBudgetInForce, "")
			s.edit("b0", func(m *facts.Member) { m.Pod.Labels = map[string]string{} })
			s.after(0)
			s.want(CoolingTime, "*/4 []")
		},
		"a name that is too long for a label stays out of the selector": func(s *scene) {
			s.Members = append(s.Members, facts.Member{Name: strings.Repeat("a", 64), State: facts.Gone})
			s.want(0, "*/4 []")
		},
		"no members select no pod": func(s *scene) {
			s.Members = nil
			s.want(0, "/0 []")
			_, err := metav1.LabelSelectorAsSelector(s.Budget.Spec.Selector)
			if err != nil {
				s.t.Error(err)
			}
		},
		"local disks can exceed the budget": func(s *scene) {
			s.edit("a0 a1", func(m *facts.Member) { m.Node, s.tied[m.Name] = "big", "big" })
			s.edit("a2 b0", func(m *facts.Member) { m.Node = "mixed" })
			s.after(0)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonAllReady, "")
			s.tied["b0"] = "mixed"
			s.after(0)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonNodeExceedsBudget, "node mixed")
			s.edit("a2", func(m *facts.Member) { m.Node = "big" })
			s.drain("a2")
			s.set("a0", facts.Gone)
			s.after(0)
			s.wantCondition(s.last.Report.Drainable, v1alpha1.ReasonNodeExceedsBudget, "node big")
		},
	} {
		t.Run(name, func(t *testing.T) { test(atRest(t, "2", four)) })
	}
}

func TestAThousandMembersAtRestNeedNoWriteAndNoTimer(t *testing.T) {
	var names strings.Builder
	for i := range v1alpha1.MaxLastingMembers {
		fmt.Fprintf(&names, "%c%062d ", 'a'+i%3, i)
	}
	s := atRest(t, "100%", names.String())
	s.Now = s.Now.Add(time.Hour)
	if got := Decide(s.Input); got.Acts() || !got.Recheck.IsZero() || s.Budget.Spec.MinAvailable.IntVal != 999 {
		t.Errorf("got %+v", got)
	}
}

func TestRandomHistoriesKeepPassesInOneGroupAndComeToRest(t *testing.T) {
	const names = "a0 a1 a2 a3 b0 b1 c0"
	passes := 0
	for seed := range uint64(50) {
		random, limit := rand.New(rand.NewPCG(seed, 0)), 1+int(seed%3)
		s, lastPass := atRest(t, fmt.Sprint(limit), names), map[string]time.Time{}
		for range 60 {
			name, state := s.Members[random.IntN(len(s.Members))].Name, facts.Up
			if random.IntN(4) == 0 {
				state = []facts.State{facts.Starting, facts.Faltering, facts.Gone}[random.IntN(3)]
			}
			s.set(name, state)
			if s.draining.Delete(name); random.IntN(3) > 0 {
				s.drain(name)
			}
			had := s.last.Report.Status.Passes
			s.after(time.Duration(random.IntN(25)) * time.Second)
			for _, name := range had {
				lastPass[name] = s.Now
			}
			if state == facts.Gone {
				delete(lastPass, name)
			}
			atRisk, groups := sets.New(s.last.Report.Status.Passes...).Insert(s.last.Report.Status.Down...), sets.New[byte]()
			for name, at := range lastPass {
				if s.Now.Sub(at) < CoolingTime {
					atRisk.Insert(name)
				}
			}
			for name := range atRisk {
				groups.Insert(name[0])
			}
			passes += len(s.last.Report.Status.Passes)
			takesMore := slices.ContainsFunc(s.Members, func(m facts.Member) bool {
				return m.State != facts.Starting && slices.Contains(s.last.Report.Status.Passes, m.Name)
			})
			if len(s.last.Report.Status.Passes) > 0 && len(groups) > 1 || takesMore && len(atRisk) > limit {
				t.Fatalf("seed %d: %v may be down under %s", seed, sets.List(atRisk), s)
			}
		}
		s.set(names, facts.Up)
		s.after(PassTime)
		s.want(CoolingTime, names+"/6 []")
	}
	if passes == 0 {
		t.Error("no history had a pass")
	}
}

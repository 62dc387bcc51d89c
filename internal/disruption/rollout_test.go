package disruption

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// nine is in order of ordinal, so a rollout begins with a0.
const nine = "c2 b2 a2 c1 b1 a1 c0 b0 a0"

// rollingTo returns nine members on v1, which is stable, and has their set want v2.
func rollingTo(t *testing.T, maxUnavailable string) *scene {
	s := atRest(t, maxUnavailable, nine)
	s.Owner.Spec.Rollout = &v1alpha1.Rollout{}
	set := s.withSet("db")
	s.after(0)
	set.Status.UpdateRevision = "v2"
	return s
}

// on gives members new pods of a revision.
func (s *scene) on(revision, names string, state facts.State) {
	s.set(names, state)
	s.edit(names, func(m *facts.Member) {
		m.Pod.UID, m.Pod.Revision = m.Pod.UID+"'", revision
	})
}

func (s *scene) passCanary() {
	s.t.Helper()
	s.wantGone(0, "a0", "")
	s.on("v2", "a0", facts.Up)
	s.wantGone(defaultCanaryTime, "a1", "")
}

func (s *scene) wantGone(d time.Duration, evicted, deleted string) {
	s.t.Helper()
	s.after(d)
	var evictions, deletions []string
	for _, pod := range s.last.Evict {
		evictions = append(evictions, pod.Name)
	}
	for _, deletion := range s.last.Delete {
		deletions = append(deletions, deletion.Pod.Name)
	}
	if strings.Join(evictions, " ") != evicted || strings.Join(deletions, " ") != deleted {
		s.t.Fatalf("%v are evicted and %v deleted, want [%s] and [%s]: %s", evictions, deletions, evicted, deleted, s.last.Report.RolledOut.Message)
	}
}

func (s *scene) label(names, key, value string) {
	s.edit(names, func(m *facts.Member) { m.Pod.Labels[key] = value })
}

func (s *scene) batch() string {
	var names []string
	for _, status := range s.last.Report.Rollouts {
		for _, m := range status.Batch {
			names = append(names, m.Name)
		}
	}
	return strings.Join(names, " ")
}

func (s *scene) wantBatch(d time.Duration, want string) {
	s.t.Helper()
	if s.after(d); s.batch() != want {
		s.t.Fatalf("the batch is [%s], want [%s]: %s", s.batch(), want, s.last.Report.RolledOut.Message)
	}
}

// wantWaves replaces each batch as it is chosen, until there is none.
func (s *scene) wantWaves(want ...string) {
	s.t.Helper()
	var got []string
	for s.after(0); s.batch() != ""; s.after(defaultCanaryTime) {
		wave := s.batch()
		got = append(got, wave)
		s.on(s.Sets[0].Status.UpdateRevision, wave, facts.Gone)
		s.after(0)
		s.set(wave, facts.Up)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the waves are %q, want %q: %s", got, want, s.last.Report.RolledOut.Message)
	}
}

func (s *scene) wantRollout(reason, phrase string) {
	s.t.Helper()
	s.wantCondition(*s.last.Report.RolledOut, reason, phrase)
}

func TestRollouts(t *testing.T) {
	const waiting = v1alpha1.ReasonWaitingForMember
	for name, test := range map[string]func(*scene){
		"a canary is stored before it is evicted": func(s *scene) {
			s.observe()
			if first := Decide(s.Input); !first.Record || len(first.Evict) > 0 {
				s.t.Errorf("got %+v", first)
			}
			s.wantGone(0, "a0", "")
			s.wantWait("b0", facts.WaitBatch)
		},
		"the canary is watched, and a blip or a restart begins that again": func(s *scene) {
			s.after(0)
			s.on("v2", "a0", facts.Up)
			s.wantGone(defaultCanaryTime-1, "", "")
			s.wantRollout(waiting, "the canary, a0")
			s.edit("a0", func(m *facts.Member) { m.Pod.Seen.ReadyChanged = s.Now })
			s.wantGone(defaultCanaryTime-1, "", "")
			s.edit("a0", func(m *facts.Member) { m.Pod.Seen.Started = s.Now })
			s.wantGone(defaultCanaryTime-1, "", "")
			s.wantGone(1, "a1", "")
		},
		"the canary must also recover": func(s *scene) {
			s.Sets[0].Spec.MinReadySeconds = 600
			s.wantGone(time.Hour, "a0", "")
			s.on("v2", "a0", facts.Up)
			s.set("b0", facts.Faltering)
			s.wantGone(5*time.Minute, "", "")
			s.set("b0", facts.Up)
			s.wantGone(0, "", "")
			s.wantGone(5*time.Minute, "a1", "")
		},
		"a new member is no canary": func(s *scene) {
			s.add("a3", facts.New)
			s.on("v2", "a3", facts.Up)
			s.after(0)
			s.wantGone(time.Hour, "a0", "")
		},
		"the rest of a batch follows its first member, under passes": func(s *scene) {
			s.passCanary()
			s.on("v2", "a1", facts.Gone)
			s.wantGone(0, "a2", "")
			s.want(0, "a0 a1 b0 b1 b2 c0 c1 c2/8 [a2]")
		},
		"a batch ends if anything goes wrong beside it": func(s *scene) {
			s.passCanary()
			s.on("v2", "a1", facts.Gone)
			s.set("a0", facts.Faltering)
			s.wantGone(0, "", "")
			s.set("a0", facts.Up)
			s.wantGone(0, "", "")
		},
		"a new revision ends it too, and needs a new canary": func(s *scene) {
			s.passCanary()
			s.Sets[0].Status.UpdateRevision = "v3"
			s.wantGone(0, "a0", "")
		},
		"a seed is no canary, and goes after its group if no other group has one": func(s *scene) {
			s.label("a0", v1alpha1.LabelSeed, "true")
			s.wantGone(0, "a1", "")
			s.on("v2", "a1", facts.Up)
			s.wantBatch(defaultCanaryTime, "a2")
			s.on("v2", "a2", facts.Up)
			s.handingOver.Insert("a0")
			s.wantGone(0, "", "")
			s.wantRollout(v1alpha1.ReasonProgressing, "seed a0 is handing over")
			s.handingOver.Clear()
			s.wantGone(0, "a0", "")
		},
		"seeds go with their group, and last in it": func(s *scene) {
			s.label("a0 b0 c0", v1alpha1.LabelSeed, "true")
			s.wantWaves("a1", "a2 a0", "b1 b2 b0", "c1 c2 c0")
		},
		"but not if the limit is too small for that": func(s *scene) {
			s.Owner.Spec.Disruption.MaxUnavailable = new(intstr.FromInt32(2))
			s.label("a0 b0 c0", v1alpha1.LabelSeed, "true")
			s.wantWaves("a1", "a2 a0", "b1 b2", "b0", "c1 c2", "c0")
		},
		"the entries of last go in turn, and the latest that matches counts": func(s *scene) {
			s.Owner.Spec.Rollout.Last = []v1alpha1.Selector{{"voter": "yes"}, {"role": "primary"}}
			s.label("a0 b0 c0", "voter", "yes")
			s.label("a0", "role", "primary")
			s.wantWaves("a1", "a2", "b1 b2", "c1 c2", "b0", "c0", "a0")
		},
		"without last, the members of seeds.selector are": func(s *scene) {
			s.Owner.Spec.Seeds = &v1alpha1.Seeds{Selector: v1alpha1.Labels{"role": "master"}}
			s.label("a0 a1 a2", "role", "master")
			s.wantWaves("b0", "b1 b2", "c0 c1 c2", "a0 a1 a2")
		},
		"a member that becomes the primary leaves its batch": func(s *scene) {
			s.Owner.Spec.Rollout.Last = []v1alpha1.Selector{{"role": "primary"}}
			s.passCanary()
			s.label("a1", "role", "primary")
			s.wantWaves("a2", "b0 b1 b2", "c0 c1 c2", "a1")
		},
		"a later stage waits for a member that is spared": func(s *scene) {
			s.Owner.Spec.Rollout.Last = []v1alpha1.Selector{{"role": "primary"}}
			s.label("a0", "role", "primary")
			s.stranded.Insert("a1")
			s.wantWaves("b0", "b1 b2", "c0 c1 c2", "a2")
			s.wantRollout(v1alpha1.ReasonCannotReturn, "a1")
		},
		"a member that a drain has updated is the canary, and its group goes on": func(s *scene) {
			s.on("v2", "c0", facts.Starting)
			s.after(0)
			s.set("c0", facts.Up)
			s.wantGone(defaultCanaryTime-1, "", "")
			s.wantBatch(1, "c1 c2")
		},
		"an ordered set goes one at a time": func(s *scene) {
			s.Sets[0].Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
			s.passCanary()
			s.on("v2", "a1", facts.Gone)
			s.wantGone(0, "", "")
		},
		"a member that could not come back is spared, and named last": func(s *scene) {
			s.stranded.Insert("a0")
			s.wantGone(0, "b0", "")
			s.on("v2", "b0 c0 a1 b1 c1 a2 b2 c2", facts.Up)
			s.wantGone(defaultCanaryTime, "", "")
			s.wantRollout(v1alpha1.ReasonCannotReturn, "a0 would not come back: no node")
			s.set("a0", facts.Failed)
			s.wantGone(0, "", "")
		},
		"a drain outside the batch is given time": func(s *scene) {
			s.drain("b0")
			s.wantGone(0, "", "")
			s.wantWait("a0", facts.WaitDrain)
			s.wantGone(DrainTime, "a0", "")
		},
		"a blip is not taken for a bad revision": func(s *scene) {
			s.on("v2", "a0 a1 a2 b0 b1", facts.Up)
			s.Sets[0].Status.UpdateRevision = "v1"
			s.set("a0 a1 a2 b0 b1", facts.Faltering)
			s.wantGone(0, "", "")
		},
		"members that have never served are replaced at once, unless the rollout is paused": func(s *scene) {
			s.add("a3 b3", facts.New)
			s.set("b3", facts.Starting)
			s.wantGone(0, "", "a3 b3")
			s.Owner.Spec.Rollout.Paused = true
			s.wantGone(0, "", "")
			s.wantRollout(v1alpha1.ReasonPaused, "11 of 11")
		},
		"a member that waits for a drain is not the canary of a fix": func(s *scene) {
			s.set("c0", facts.Gone)
			s.set("b0 a0", facts.Failed)
			s.awaiting.Insert("c0")
			s.wantGone(0, "", "b0")
			s.on("v2", "b0", facts.Gone)
			s.wantGone(0, "", "")
			s.awaiting.Insert("b0")
			s.wantGone(facts.FailAfter-1, "", "")
			s.wantGone(1, "", "a0")
		},
		"of the broken members one goes first, and the rest once it has run": func(s *scene) {
			s.set("b1", facts.Failed)
			s.set("c0", facts.Gone)
			s.on("v0", "a0", facts.Starting)
			s.wantGone(0, "", "b1")
			s.on("v2", "b1", facts.Starting)
			s.wantGone(defaultCanaryTime-1, "", "")
			s.wantWait("c0", facts.WaitCanary)
			s.wantGone(1, "", "c0 a0")
		},
		"a drain takes those that hang on a revision that was given up, in any group": func(s *scene) {
			s.on("v0", "a0 b0", facts.Starting)
			s.drain("a0 b0")
			s.stranded.Insert("a0", "b0")
			s.wantGone(0, "", "")
			s.want(0, "a1 a2 b1 b2 c0 c1 c2/7 [a0 b0]")
		},
		"a set that is orphaned and made again keeps its canary": func(s *scene) {
			s.after(0)
			s.on("v2", "a0", facts.Starting)
			set := s.Sets[0]
			for _, s.Sets = range [][]*facts.StatefulSet{{nil}, {set}} {
				s.edit(nine, func(m *facts.Member) { m.Set = s.Sets[0] })
				s.Sets = slices.DeleteFunc(s.Sets, func(set *facts.StatefulSet) bool { return set == nil })
				s.after(0)
			}
			s.set("b0", facts.Failed)
			s.wantGone(0, "", "")
		},
		"an undo needs no canary": func(s *scene) {
			s.on("v2", "a0 b0", facts.Starting)
			s.Sets[0].Status.UpdateRevision = "v1"
			s.wantGone(0, "", "b0 a0")
		},
		"one that is slow on the stable revision goes only if its group alone is down": func(s *scene) {
			s.set("a0 b0", facts.Starting)
			s.wantGone(time.Hour, "", "")
			s.set("b0", facts.Up)
			s.set("a0", facts.Starting)
			s.wantGone(facts.FailAfter-1, "", "")
			s.wantGone(1, "", "a0")
		},
		"under an ordered set, a lower ordinal that keeps the canary from being made takes its place": func(s *scene) {
			s.Sets[0].Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
			s.set("b0", facts.Failed)
			s.wantGone(0, "", "b0")
			s.edit("b0", func(m *facts.Member) { m.Pod, m.Enrolled, m.State = nil, false, facts.Gone })
			s.set("c0", facts.Failed)
			s.wantGone(0, "", "c0")
		},
		"the revision is blamed for a fault, and not for a slow start": func(s *scene) {
			s.after(0)
			s.on("v2", "a0", facts.Starting)
			if s.after(time.Hour); strings.Contains(s.last.Report.RolledOut.Message+s.last.Report.Drainable.Message, "fix it") ||
				strings.Contains(s.last.Report.Drainable.Message, "mend") {
				s.t.Errorf("got %+v", s.last.Report.Conditions())
			}
			s.wantRollout(waiting, "a0 has been starting since 1970-01-01T00:01:01Z")
			s.edit("a0", func(m *facts.Member) {
				m.Pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}}}
			})
			s.after(0)
			s.wantRollout(waiting, "is in ImagePullBackOff; if the new revision is at fault, fix it or undo it")
		},
		"a batch says evicting only of pods that can go": func(s *scene) {
			s.passCanary()
			s.wantRollout(v1alpha1.ReasonProgressing, "evicting a1 and 1 more")
			s.edit("a1 a2", func(m *facts.Member) { m.State, m.Pod.DeletionTimestamp = facts.Gone, &metav1.Time{Time: s.Now} })
			s.after(0)
			s.wantRollout(v1alpha1.ReasonProgressing, "a1 is stopping, and has until")
		},
		"an undo ends when the last member has recovered": func(s *scene) {
			s.after(0)
			s.on("v2", "a0", facts.Starting)
			s.Sets[0].Status.UpdateRevision = "v1"
			s.wantGone(0, "", "a0")
			s.on("v1", "a0", facts.Starting)
			s.after(0)
			s.wantRollout(waiting, "a0")
			s.set("a0", facts.Up)
			s.after(0)
			s.wantRollout(v1alpha1.ReasonUpToDate, "")
		},
		"a change that Kubernetes has not observed stops everything": func(s *scene) {
			s.set("b0", facts.Failed)
			s.Sets[0].Generation++
			s.wantGone(0, "", "")
			s.wantRollout(v1alpha1.ReasonProgressing, "observe")
		},
		"nothing is evicted beside another budget": func(s *scene) {
			s.Budgets = []*policyv1.PodDisruptionBudget{{Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}}
			s.wantGone(0, "", "")
			s.wantRollout(v1alpha1.ReasonNotGuarded, "")
		},
		"it ends when the last member is Up, and a failure afterwards is no rollout": func(s *scene) {
			s.on("v2", nine, facts.Up)
			s.set("c2", facts.Starting)
			s.after(0)
			s.wantRollout(waiting, "c2")
			s.set("c2", facts.Up)
			s.after(defaultCanaryTime)
			s.set("c2", facts.Failed)
			s.after(0)
			s.wantRollout(v1alpha1.ReasonUpToDate, "")
		},
		"a set that updates itself is left alone": func(s *scene) {
			s.Sets[0].Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			s.set("b0", facts.Failed)
			s.wantGone(0, "", "")
			s.wantRollout(v1alpha1.ReasonNotOnDelete, "StatefulSet db")
		},
		"a second set waits for the first one's canary": func(s *scene) {
			s.add("a9", facts.Up)
			s.edit("a9", func(m *facts.Member) { m.Set = nil })
			s.withSet("other").Status.UpdateRevision = "v2"
			s.after(0)
			s.wantGone(CoolingTime, "a9", "")
			s.on("v2", "a9", facts.Up)
			s.wantGone(0, "", "")
			s.wantGone(defaultCanaryTime, "a0", "")
		},
	} {
		t.Run(name, func(t *testing.T) { test(rollingTo(t, "100%")) })
	}
}

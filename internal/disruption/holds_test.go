package disruption

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const nineHeld = "a0 a1 a2 b0 b1 b2 c0 c1 c2/9 []"

func (s *scene) approve(want v1alpha1.Stop) {
	s.t.Helper()
	request := s.Owner.Status.Rollouts[0].Approval
	if request == nil || request.After != want {
		s.t.Fatalf("the request is %+v, want one after a %s: %s", request, want, s.last.Report.RolledOut.Message)
	}
	metav1.SetMetaDataAnnotation(&s.Owner.ObjectMeta, v1alpha1.AnnotationApprove, request.ID)
}

func (s *scene) wantPasses(d time.Duration, want string) {
	s.t.Helper()
	if s.after(d); strings.Join(s.last.Report.Status.Passes, " ") != want {
		s.t.Fatalf("the passes are %v, want [%s]: %s", s.last.Report.Status.Passes, want, s.last.Report.Drainable.Message)
	}
}

func TestHolds(t *testing.T) {
	share := func(s *scene, names string) { s.edit(names, func(m *facts.Member) { m.Node = "shared" }) }
	for name, test := range map[string]func(*scene){
		"the annotation on the policy stops evictions, passes and deletes, and its value stays text": func(s *scene) {
			metav1.SetMetaDataAnnotation(&s.Owner.ObjectMeta, v1alpha1.AnnotationHold, "100%s \x1b[2J"+strings.Repeat("x", 1<<17))
			s.want(0, nineHeld)
			s.wantDrainable(v1alpha1.ReasonHeld, `"100%s \x1b[2Jxx`)
			s.set("b0", facts.Failed)
			s.drain("b0")
			s.wantGone(0, "", "")
			s.want(0, nineHeld)
			if s.wantRollout(v1alpha1.ReasonHeld, "the policy has"); len(s.last.Report.RolledOut.Message) > 1024 {
				s.t.Error("the reason is not cut short")
			}
		},
		"on a guest's pod and with no value, it ends the passes of a turn": func(s *scene) {
			s.passCanary()
			s.on("v2", "a1", facts.Gone)
			s.wantPasses(0, "a2")
			s.add("guest", facts.Up)
			s.edit("guest", func(m *facts.Member) {
				m.Guest, m.Set, m.Pod.Annotations = true, nil, map[string]string{v1alpha1.AnnotationHold: ""}
			})
			s.wantPasses(0, "")
			s.wantDrainable(v1alpha1.ReasonHeld, "pod guest has")
		},
		"a pause keeps nodes that have an outdated member": func(s *scene) {
			s.Owner.Spec.Rollout.Paused = true
			s.on("v2", "a0 b0", facts.Up)
			share(s, "a0 a1")
			s.set("c0", facts.Failed)
			s.drain("a0 a1 c0")
			s.want(0, nineHeld)
			s.wantWait("a0", facts.WaitPaused)
			s.wantDrainable(v1alpha1.ReasonGroupDown, "resume the rollout, or undo the change")
			s.set("c0", facts.Up)
			s.drain("b0")
			s.wantPasses(0, "b0")
		},
		"after the last pod, a pause or a hold does not hide what is waited for": func(s *scene) {
			s.on("v2", nine, facts.Starting)
			s.Owner.Spec.Rollout.Paused = true
			metav1.SetMetaDataAnnotation(&s.Owner.ObjectMeta, v1alpha1.AnnotationHold, "backup")
			s.after(0)
			s.wantRollout(v1alpha1.ReasonWaitingForMember, "to be Ready")
		},
		"with nobody outdated it holds nothing": func(s *scene) {
			s.Owner.Spec.Rollout.Paused, s.Sets[0].Status.UpdateRevision = true, "v1"
			s.after(0)
			s.wantDrainable(v1alpha1.ReasonAllReady, "")
		},
		"nodes that are only cordoned do not keep the others from their turn": func(s *scene) {
			s.Owner.Spec.Rollout.Paused = true
			s.on("v2", "a0 b0", facts.Up)
			s.drain("a0 b0")
			for _, name := range []string{"a0", "b0", "a0"} {
				s.wantPasses(0, name)
				s.wantPasses(PassTime, "")
				s.Now = s.Now.Add(CoolingTime)
			}
		},
		"a node that was begun is finished, and no other": func(s *scene) {
			share(s, "a0 a1")
			s.after(0)
			s.drain("a0 a1 a2")
			s.set("a0", facts.Gone)
			s.Owner.Spec.Rollout.Paused = true
			s.wantPasses(0, "a1")
		},
		"a canary holds the budget until it has passed": func(s *scene) {
			s.after(0)
			s.on("v2", "a0", facts.Up)
			s.drain("b0")
			s.want(defaultCanaryTime-1, nineHeld)
			s.wantDrainable(v1alpha1.ReasonHeldForRollout, "the canary, a0")
			s.wantRollout(v1alpha1.ReasonWaitingForMember, "for 60 seconds, until 1970-01-01T00:02:01Z")
			s.after(1)
			s.wantDrainable(v1alpha1.ReasonAllReady, "")
		},
	} {
		t.Run(name, func(t *testing.T) { test(rollingTo(t, "100%")) })
	}
}

func TestApprovals(t *testing.T) {
	const canary, group = v1alpha1.PauseAfterCanary, v1alpha1.PauseAfterGroup
	for name, test := range map[string]struct {
		pauseAfter v1alpha1.PausePoint
		run        func(*scene)
	}{
		"after the canary, once": {canary, func(s *scene) {
			s.wantWaves("a0")
			s.want(time.Hour, nineHeld)
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "kubectl bulkhead rollout approve db -n ns")
			s.approve(v1alpha1.StopCanary)
			s.after(0)
			s.newLeader()
			s.Owner.Annotations = nil
			s.wantWaves("a1 a2", "b0 b1 b2", "c0 c1 c2")
		}},
		"after each group but the last": {group, func(s *scene) {
			s.wantWaves("a0", "a1 a2")
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "group b is next")
			s.approve(v1alpha1.StopGroup)
			s.wantGone(0, "b0 b1 b2", "")
			s.on("v2", "b0 b1 b2", facts.Gone)
			s.after(0)
			s.set("b0 b1 b2", facts.Up)
			s.wantWaves()
			s.approve(v1alpha1.StopGroup)
			s.wantWaves("c0 c1 c2")
			s.wantRollout(v1alpha1.ReasonUpToDate, "")
		}},
		"and again for a later stage of the same group": {group, func(s *scene) {
			s.Owner.Spec.Rollout.Last = []v1alpha1.Selector{{"role": "primary"}}
			s.label("a0", "role", "primary")
			s.on("v2", "b0 b1 b2 c0 c1 c2", facts.Up)
			s.wantWaves("a1", "a2")
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "stage 1 of group a is next")
		}},
		"a drain can take the approved group, and no other": {group, func(s *scene) {
			s.wantWaves("a0", "a1 a2")
			s.stranded.Insert("b0", "b1", "b2", "c0", "c1", "c2")
			s.drain("b0 c0")
			s.want(0, nineHeld)
			s.approve(v1alpha1.StopGroup)
			s.wantPasses(0, "b0")
		}},
		"and a broken member of any, which the rollout could not mend on its cordoned node": {group, func(s *scene) {
			s.wantWaves("a0", "a1 a2")
			s.stranded.Insert("c0")
			s.set("c0", facts.Failed)
			s.drain("c0")
			s.wantPasses(0, "c0")
		}},
		"an approval is not for the next revision": {canary, func(s *scene) {
			s.wantWaves("a0")
			s.approve(v1alpha1.StopCanary)
			s.Sets[0].Status.UpdateRevision = "v3"
			s.wantWaves("a0")
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "")
		}},
		"nor for the same one when it comes again, and an undo needs none": {group, func(s *scene) {
			s.wantWaves("a0", "a1 a2")
			s.approve(v1alpha1.StopGroup)
			s.after(0)
			s.on("v2", "b0", facts.Gone)
			s.after(0)
			s.set("b0", facts.Up)
			s.Sets[0].Status.UpdateRevision = "v1"
			s.after(0)
			s.Now = s.Now.Add(CoolingTime)
			s.wantWaves("a0 a1 a2", "b0")
			s.Sets[0].Status.UpdateRevision = "v2"
			s.wantWaves("a0", "a1 a2")
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "")
		}},
		"a set that is orphaned and made again still awaits it": {canary, func(s *scene) {
			s.wantWaves("a0")
			set := s.Sets[0]
			set.DeletionTimestamp, set.End = &metav1.Time{}, 0
			s.after(0)
			set.DeletionTimestamp, set.End = nil, 100
			s.wantWaves()
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "")
		}},
		"so does a policy that is made again, which takes no majority for the end": {group, func(s *scene) {
			s.on("v2", "a0 a1 a2 b0 b1 b2", facts.Up)
			s.Owner.Status.Rollouts = nil
			s.newLeader()
			s.wantWaves()
			s.wantRollout(v1alpha1.ReasonAwaitingApproval, "group c")
			if stable := s.last.Report.Rollouts[0].StableRevision; stable != "" {
				s.t.Errorf("%s is taken for stable", stable)
			}
		}},
		"a request holds the budget when the approved step is forgotten": {group, func(s *scene) {
			s.wantWaves("a0", "a1 a2")
			s.Owner.Status.Rollouts[0].Step = nil
			s.want(0, nineHeld)
		}},
		"unsetting pauseAfter ends the wait": {canary, func(s *scene) {
			s.wantWaves("a0")
			s.Owner.Spec.Rollout.PauseAfter = ""
			s.wantBatch(0, "a1 a2")
		}},
		"a step's approval waives no check": {canary, func(s *scene) {
			s.wantWaves("a0")
			s.checks("unready")
			s.after(0)
			s.approve(v1alpha1.StopCanary)
			s.wantBatch(0, "")
			s.wantRollout(v1alpha1.ReasonCheckFailing, "")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := rollingTo(t, "100%")
			s.Owner.Spec.Rollout.PauseAfter = test.pauseAfter
			test.run(s)
		})
	}
}

package disruption

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// request has a command ask for a stage of its step for one member.
func (s *scene) request(verb facts.Verb, member string, stage facts.Stage) {
	s.Operation = &facts.Operation{
		Order: facts.Order{Verb: verb, Target: "db"}, Steps: []facts.Step{{Member: member, From: member[:1]}}, Stage: stage, Request: string(stage),
	}
}

// wantAnswer wants a wait with the phrase, or none for "".
func (s *scene) wantAnswer(d time.Duration, phrase string) {
	s.t.Helper()
	s.after(d)
	if got := s.last.Report.Operation; got.Request != s.Operation.Request || !strings.Contains(got.Wait, phrase) || (got.Wait == "") != (phrase == "") {
		s.t.Fatalf("the answer is %+v, want the wait %q", got, phrase)
	}
}

// withClaims returns a scene of one StatefulSet that has claims.
func withClaims(t *testing.T, maxUnavailable, names string) (*scene, *facts.StatefulSet) {
	s := atRest(t, maxUnavailable, names)
	set := s.withSet("db")
	set.End, set.Mounts = len(s.Members), []facts.Mount{{Name: "data"}}
	s.after(0)
	return s, set
}

func TestWhatACommandWaitsFor(t *testing.T) {
	for name, test := range map[string]func(*scene){
		"a held budget that is stored": func(s *scene) {
			s.request(facts.Replace, "a0", facts.StageTurn)
			if Decide(s.Input).Report.Operation.Wait == "" {
				s.t.Error("it may go on while an eviction may too")
			}
			s.wantAnswer(0, "")
			s.want(0, "a0 a1 b0 b1/4 []")
			s.wantDrainable(v1alpha1.ReasonHeldForCommand, "kubectl bulkhead replace db")
		},
		"an eviction that may still be on its way under a pass": func(s *scene) {
			s.set("b0", facts.Gone)
			s.drain("b1")
			s.wantPasses(0, "b1")
			s.request(facts.Replace, "a0", facts.StageTurn)
			s.wantPasses(0, "")
			s.set("b0", facts.Up)
			s.wantAnswer(0, "b1 (b) must recover first")
			s.wantAnswer(CoolingTime, "")
		},
		"another group that fails at any stage, unless forced": func(s *scene) {
			s.set("b0", facts.Faltering)
			for _, stage := range []facts.Stage{facts.StageTurn, facts.StageRetire, facts.StageRemove, facts.StageVerify} {
				s.request(facts.Scale, "a1", stage)
				s.wantAnswer(0, "b0 (b) must recover first")
			}
			s.Operation.Force = true
			s.wantAnswer(0, "")
		},
		"nobody if the disk is lost, but always a dead node": func(s *scene) {
			s.set("a0 b0", facts.Failed)
			s.request(facts.Replace, "a0", facts.StageTurn)
			s.lost.Insert("a0")
			s.wantAnswer(0, "")
			s.dead.Insert("a0")
			s.Operation.Force = true
			s.wantAnswer(0, "its node is dead")
		},
		"a seed's hand-over": func(s *scene) {
			s.request(facts.Replace, "a0", facts.StageTurn)
			s.handingOver.Insert("a0")
			s.wantAnswer(0, "seed a0 is handing over")
		},
		"room within its own group's limit": func(s *scene) {
			s.Owner.Spec.Disruption = testOwner("1").Spec.Disruption
			s.set("a1", facts.Gone)
			s.request(facts.Replace, "a0", facts.StageTurn)
			s.wantAnswer(0, "a1 (a) must recover first")
			s.request(facts.Replace, "a1", facts.StageTurn)
			s.wantAnswer(0, "")
		},
		"a pod that will keep the mark of its retirement": func(s *scene) {
			s.request(facts.Scale, "b1", facts.StageRetire)
			s.edit("b1", func(m *facts.Member) { m.Pod.DeletionTimestamp = &metav1.Time{} })
			s.wantAnswer(0, "the pod of b1 is stopping")
			s.edit("b1", func(m *facts.Member) { m.Pod.DeletionTimestamp = nil })
			s.wantAnswer(0, "")
		},
		"the hold annotation": func(s *scene) {
			metav1.SetMetaDataAnnotation(&s.Owner.ObjectMeta, v1alpha1.AnnotationHold, "backup")
			s.request(facts.Replace, "a0", facts.StageTurn)
			s.wantAnswer(0, "backup")
		},
		"a check, but not one that its own step may have failed": func(s *scene) {
			s.checks("unready")
			s.request(facts.Scale, "b1", facts.StageTurn)
			s.wantAnswer(0, "check app=check")
			s.request(facts.Scale, "b1", facts.StageRetire)
			s.wantAnswer(0, "")
			s.request(facts.Replace, "b1", facts.StageRemove)
			s.wantAnswer(0, "check app=check")
		},
		"a result that is newer than the member's going, under a new leader too": func(s *scene) {
			s.checks("ready")
			s.set("b1", facts.Retired)
			s.request(facts.Scale, "b1", facts.StageVerify)
			s.wantAnswer(0, "to give a newer result")
			s.newLeader()
			s.wantAnswer(checkLag-time.Second, "to give a newer result")
			s.checks("unready")
			s.wantAnswer(checkLag, "check app=check")
			s.checks("ready")
			s.wantAnswer(0, "")
		},
		"the next pod's recovery": func(s *scene) {
			s.checks("ready")
			s.request(facts.Replace, "a0", facts.StageReturn)
			s.set("a0", facts.Gone)
			s.wantAnswer(0, "a0")
			s.set("a0", facts.Up)
			s.wantAnswer(0, "a0")
			s.wantAnswer(checkLag, "")
		},
		"for ever, if it cannot be read": func(s *scene) {
			s.Operation = &facts.Operation{Unreadable: true}
			s.wantAnswer(0, "cannot be read")
			s.want(0, "a0 a1 b0 b1/4 []")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := withClaims(t, "100%", "a0 b0 a1 b1")
			test(s)
		})
	}
}

func TestTheOnlyCopyIsNotReplacedWithoutForce(t *testing.T) {
	s, _ := withClaims(t, "1", "a0")
	s.request(facts.Replace, "a0", facts.StageTurn)
	s.wantAnswer(0, "the only copy")
}

func TestAFixReachesTheMembersThatACommandWaitsFor(t *testing.T) {
	for name, test := range map[string]struct {
		member, revision string
		stage            facts.Stage
		state            facts.State
		paused           bool
		deleted          string
	}{
		"another member":                          {member: "a0", revision: "v0", stage: facts.StageTurn, state: facts.Starting, deleted: "b0"},
		"but not under a pause":                   {member: "a0", revision: "v0", stage: facts.StageTurn, state: facts.Starting, paused: true},
		"nor its own, whose turn has come":        {member: "b0", revision: "v0", stage: facts.StageTurn, state: facts.Starting},
		"its own, back on a bad revision":         {member: "b0", revision: "v0", stage: facts.StageReturn, state: facts.Starting, deleted: "b0"},
		"but not one that streams on a sound one": {member: "b0", revision: "v1", stage: facts.StageReturn, state: facts.Starting},
		"nor one that is being removed":           {member: "b0", revision: "v0", stage: facts.StageRemove, state: facts.Failed},
		"nor one that is being retired":           {member: "b0", revision: "v0", stage: facts.StageRetire, state: facts.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			s := rollingTo(t, "1")
			s.Owner.Spec.Rollout.Paused = test.paused
			s.request(facts.Move, test.member, test.stage)
			s.on(test.revision, "b0", test.state)
			s.after(0)
			s.wantGone(time.Hour, "", test.deleted)
		})
	}
}

func TestACommandsMemberIsMendedIfItFailsTheCheckThatItsTurnWaitsFor(t *testing.T) {
	for name, test := range map[string]struct {
		other   facts.State
		arrange func(*scene)
		deleted string
	}{
		"another group has yet to recover": {facts.Gone, func(*scene) {}, "b0"},
		"no other group has":               {facts.Up, func(*scene) {}, ""},
		"it is forced":                     {facts.Gone, func(s *scene) { s.Operation.Force = true }, ""},
		"it may be retiring":               {facts.Gone, func(s *scene) { s.Operation.Stage = facts.StageRetire }, ""},
		"it may be joining":                {facts.Gone, func(s *scene) { s.edit("b0", func(m *facts.Member) { m.Served = false }) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := rollingTo(t, "1")
			s.request(facts.Scale, "b0", facts.StageTurn)
			s.checks("unready")
			s.set("a0", test.other)
			s.after(0)
			s.set("a0", facts.Up)
			s.on("v0", "b0", facts.Starting)
			test.arrange(s)
			s.after(0)
			s.wantGone(time.Hour, "", test.deleted)
		})
	}
}

package disruption

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// A command of the kubectl plugin holds the budget from its start to its end. It
// makes a request before each stage, and goes on once the status answers it with no wait.

// orForce ends each wait that Operation.Force lifts.
const orForce = " (--force goes on in spite of that)"

// AnswerUnguarded answers the command of a policy that asks for no budget. It returns when time alone may change the answer.
func AnswerUnguarded(in Input) (answer *v1alpha1.OperationStatus, recheck time.Time) {
	t := count(in)
	return t.answer(true), t.recheck
}

func (t *turn) readCommand() facts.Wait {
	switch op := t.Operation; {
	case op == nil:
		return facts.Wait{}
	case op.Unreadable:
		return facts.Because(facts.WaitHold, "the policy's annotation %s cannot be read, and stops drains and rollouts until it is removed", v1alpha1.AnnotationOperation)
	}
	if t.memory.request, t.memory.askedAt = t.Operation.Request, t.now; t.Memory.request == t.Operation.Request {
		t.memory.askedAt = t.Memory.askedAt
	}
	return facts.Because(facts.WaitCommand, "`%s` is under way, and stops drains and rollouts until it ends", t.Operation.Line(t.Owner.Namespace))
}

// finishesForCommand reports whether a member must go before a command can have its turn:
// another is down until their node's drain ends, so the two would wait for each other.
func (t *turn) finishesForCommand(m *member) bool {
	return t.Operation.Stage == facts.StageTurn &&
		slices.ContainsFunc(t.counted, func(gone *member) bool { return t.hasLeft(gone, m) && t.stuck(gone) })
}

// answer returns nil unless a command is under way. stored is true if the budget is as this decision wants it.
func (t *turn) answer(stored bool) *v1alpha1.OperationStatus {
	if t.Operation == nil {
		return nil
	}
	wait := t.commanded.Message
	if !t.Operation.Unreadable {
		wait = t.whyCommandWaits(stored)
	}
	return &v1alpha1.OperationStatus{Request: t.Operation.Request, Wait: fmt.Sprintf("%.4000s", wait)}
}

// answerChanged is false if only the words of a wait have changed.
func (t *turn) answerChanged(answer *v1alpha1.OperationStatus) bool {
	stored := t.Owner.Status.Operation
	return answer != nil && (stored == nil || stored.Request != answer.Request || (stored.Wait == "") != (answer.Wait == ""))
}

func (t *turn) whyCommandWaits(stored bool) string {
	op, step := t.Operation, t.Operation.Step()
	m := cmp.Or(t.byName[step.Member], &member{Member: &facts.Member{Name: step.Member, State: facts.Retired}})
	switch dead := t.Placement.WhyMayStillRun(m.Name); {
	case dead != "":
		return dead
	case op.Stage == facts.StageReturn:
		return t.whyNotBack(m)
	case m.placed() && t.HandingOver(m.Pod.UID):
		return fmt.Sprintf("seed %s is handing over", m.Name)
	case op.Force, op.Verb != facts.Scale && t.Placement.DisksLost(m.Name):
		return ""
	case t.unguarded:
	case t.foreign || len(t.overlaps) > 0:
		return "another PodDisruptionBudget is in the way: see the Guarded condition" + orForce
	case !stored || !t.inForce():
		return "the budget has yet to be held"
	}
	if why := t.whyNotItsTurn(m, group{name: step.From}); why != "" {
		return why + orForce
	}
	return ""
}

// whyNotItsTurn says why the database cannot do without a member of a group now, or returns "".
func (t *turn) whyNotItsTurn(m *member, g group) string {
	op := t.Operation
	others := filter(t.counted, func(other *member) bool {
		// One that the same scale-in takes, and that the database does not expect, must not keep it waiting.
		goesToo := op.Verb == facts.Scale && !other.holdsTurn() && other.Set != nil && other.Set.Name == op.Target && other.Ordinal-other.Set.First >= op.Replicas
		return other.released || other != m && other.group != g && !goesToo
	})
	switch {
	case t.annotated.Waits():
		return t.annotated.Message
	case len(others) > 0:
		return t.describeAwaited(others)
	case op.Stage == facts.StageVerify:
		return t.whyUnverified(m)
	case op.Stage == facts.StageRetire && m.Pod != nil && m.Pod.Terminating():
		return fmt.Sprintf("the pod of %s is stopping, and the next one would not be marked as retired", m.Name)
	case op.Stage == facts.StageRetire:
		// The database's own command may have failed the checks, and the member with them.
	case t.exceedsLimit(m):
		return t.describeAwaited(filter(t.counted, func(other *member) bool { return other.group == g }))
	case t.checks.forbid(g) && m.Served && !m.counted():
		return t.checks.failure.what + ": " + t.checks.failure.cure
	case op.Destroys(op.Step()) && !op.Retires(op.Step()) && m.Served && !slices.ContainsFunc(t.members, func(other *member) bool { return other != m && other.Served }):
		return "no other member has served, so its disk has the only copy"
	}
	return ""
}

func (t *turn) describeAwaited(members []*member) string {
	doing, cure := t.describeCounted(members[max(slices.IndexFunc(members, (*member).down), 0)])
	if cure != "" {
		doing += ": " + cure
	}
	return fmt.Sprintf("%s must recover first: %s", withGroups(members), doing)
}

// whyUnverified says why the database is not known to be whole without a member.
func (t *turn) whyUnverified(m *member) string {
	switch fresh := t.memory.askedAt.Add(t.checks.lag); {
	case m.shed:
		return t.describeShed(m)
	case !t.reached(fresh):
		return fmt.Sprintf("check %s has until %s to give a newer result", t.checkNames(), facts.Clock(fresh))
	case t.checks.fail():
		return t.checks.failure.what + ": " + t.checks.failure.cure
	}
	return ""
}

// whyNotBack says why a member that lost its pod to the command has yet to recover, or returns "".
func (t *turn) whyNotBack(m *member) string {
	// No check could pass while another is down, and that one may be the next to replace.
	othersDown := slices.ContainsFunc(t.counted, func(other *member) bool { return other != m && other.down() })
	switch {
	case m.State == facts.Retired && m.Pod == nil:
		return ""
	case m.Pending() && m.Pod.Unscheduled() != "":
		return fmt.Sprintf("%s has no node: %s", m.Name, m.Pod.Unscheduled())
	case m.State != facts.Up || m.joining:
		return t.doing([]*member{m})
	case m.settling():
		return t.describeSettling([]*member{m})
	case t.checks.fail() && !othersDown && !t.Operation.Force:
		return fmt.Sprintf("%s is Ready, but %s%s", m.Name, t.checks.failure.what, orForce)
	}
	return ""
}

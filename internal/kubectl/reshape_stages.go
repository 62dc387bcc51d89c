package kubectl

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file has the stages. advance calls the present one until that enters another.

func (p *progress) awaitTurn(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	if !p.cleared(policy) {
		return nil
	}
	reshaping, err := p.readReshaping(ctx, p.op.Order, false)
	if err != nil {
		return err
	}
	if p.outdated = reshaping.Confirm(p.op); p.outdated != nil {
		p.op = nil
	} else {
		p.begin(reshaping.Subject(p.op.Step().Member))
	}
	return nil
}

func (p *progress) begin(subject forecast.Subject) {
	p.op.Pod, p.op.Claims = subject.Pod, subject.Claims
	if p.op.Retires(p.op.Step()) && !subject.New && !p.command.noRetire {
		p.enter(facts.StageRetire)
	} else {
		p.leaveRetirement()
	}
}

func (p *progress) leaveRetirement() {
	if p.op.NoEdit {
		p.enter(facts.StageVerify)
	} else {
		p.enter(facts.StageRemove)
	}
}

// retire runs COMMAND and then marks the pod. The roster must know before the pod
// goes, or the next one would be taken for a replacement.
func (p *progress) retire(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	name := p.op.Step().Member
	pod, err := p.memberPod(ctx)
	if err == nil && pod == nil {
		err = p.endIfLeft(ctx)
	}
	switch {
	case err != nil || p.op == nil:
		return err
	case pod != nil && pod.Retired() && p.history(policy) == v1alpha1.HistoryRetired, p.command.noRetire:
		p.leaveRetirement()
	case pod != nil && pod.Retired():
		p.say("retired")
	case p.retirement == nil && p.cleared(policy):
		args := commandFor(p.command.retire, name)
		p.say("running %q", args)
		p.retirement, err = p.startRetirement(args)
	case p.retirement == nil || p.retirement.runs():
	case p.retirement.err != nil:
		return fmt.Errorf("COMMAND failed for %s, which keeps its pod and its claims: %w", name, p.retirement.err)
	case pod == nil:
		p.say("waiting: it has no pod to mark as retired")
	default:
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}}}`, pod.UID, v1alpha1.AnnotationRetired)
		_, err = p.CoreV1().Pods(p.namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: operator})
		if apierrors.IsInvalid(err) {
			// It has just been made again, under another UID.
			return nil
		}
		return unlessStale(err)
	}
	return err
}

// endIfLeft ends the operation if its member was scaled away before it had retired. Its claims may hold the only copy of some data.
func (p *progress) endIfLeft(ctx context.Context) error {
	reshaping, err := p.readReshaping(ctx, p.op.Order, false)
	if name := p.op.Step().Member; err == nil && reshaping.HasLeft(name) {
		p.op, p.outdated = nil, fmt.Errorf("something else has removed %s before it had retired, and this has deleted none of its claims", name)
	}
	return err
}

func (p *progress) history(policy *v1alpha1.IsolationPolicy) v1alpha1.History {
	if at := slices.IndexFunc(policy.Status.Members, func(m v1alpha1.Member) bool { return m.Name == p.op.Step().Member }); at >= 0 {
		return policy.Status.Members[at].History
	}
	return ""
}

// mayHaveJoined reports whether a member that was retired or new has started since. pod may be nil.
func (p *progress) mayHaveJoined(policy *v1alpha1.IsolationPolicy, pod *facts.Pod) bool {
	return pod != nil && pod.Bound() && !pod.Retired() || p.history(policy) == v1alpha1.HistoryServed
}

func (p *progress) remove(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	if p.op.Verb == facts.Scale {
		return p.scaleAway(ctx, policy)
	}
	// The pod is read first. If an old claim is still there afterwards, the pod is on it.
	pod, err := p.memberPod(ctx)
	if err != nil {
		return err
	}
	doomed, err := p.doomedClaims(ctx)
	if err != nil {
		return err
	}
	mustGo, err := p.mustGo(ctx, pod, len(doomed) > 0)
	switch {
	case err != nil:
		return err
	case !mustGo && len(doomed) == 0:
		p.enter(facts.StageReturn)
		return nil
	case !p.cleared(policy):
		return nil
	}
	// The claims go first, so that no pod can start on them again.
	for _, claim := range doomed {
		if claim.DeletionTimestamp == nil {
			if err := p.deleteClaim(ctx, claim.Name); err != nil {
				return err
			}
		}
	}
	if mustGo {
		return p.deletePod(ctx, pod)
	}
	p.say("waiting: claim %s is being deleted, and another pod or a finalizer may keep it", doomed[0].Name)
	return nil
}

// mustGo reports whether a pod, which may be nil, is still the old member's.
func (p *progress) mustGo(ctx context.Context, pod *facts.Pod, onOldClaim bool) (bool, error) {
	switch step := p.op.Step(); {
	case pod == nil:
		return false, nil
	case pod.UID == p.op.Pod, onOldClaim:
		return true, nil
	case pod.Bound():
		return step.KeepsDisk && pod.Group != step.To, nil
	case pod.Assigned != "" && step.To != "" && pod.Pin != step.To:
		return true, nil
	}
	// A StatefulSet makes a missing claim when it next looks at the pod, which nothing else would bring about.
	_, stateful := pod.Workload.StatefulSet()
	for name := range p.op.Claims {
		mounted := slices.ContainsFunc(pod.Mounts, func(mount facts.Mount) bool { return mount.Name == name })
		if claim, err := p.claim(ctx, name); err != nil || stateful && mounted && claim == nil {
			return true, err
		}
	}
	return false, nil
}

func (p *progress) scaleAway(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	set, ordinal, err := p.memberSet(ctx)
	if err != nil {
		return err
	}
	switch pod, err := p.memberPod(ctx); {
	case err != nil:
		return err
	case !set.Wants(ordinal):
		if pod == nil {
			p.enter(facts.StageVerify)
		} else if p.cleared(policy) {
			p.say("waiting: its pod has yet to stop")
		}
		return nil
	case p.lowered || ordinal != set.End-1:
		return p.scaledOut(set)
	case !p.cleared(policy):
		return nil
	case !p.command.noRetire && p.mayHaveJoined(policy, pod):
		return p.retireAgain()
	}
	replicas := ordinal - set.First
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, set.ResourceVersion, replicas)
	_, err = p.AppsV1().StatefulSets(p.namespace).Patch(ctx, set.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "scale")
	switch p.lowered = err == nil; {
	case p.lowered:
		p.say("lowered the replicas to %d", replicas)
	case apierrors.IsForbidden(err) && p.refusals < bearRefusals:
		// The admission policy reads the status from a cache.
		p.refusals++
		return nil
	}
	return unlessStale(err)
}

// retireAgain takes the step back to its start.
func (p *progress) retireAgain() error {
	if len(p.command.retire) == 0 {
		return fmt.Errorf("%s has started again, and may hold data: give a COMMAND to retire it, or say --no-retire", p.op.Step().Member)
	}
	p.say("has started again, and may hold data")
	p.retirement = nil
	p.enter(facts.StageTurn)
	return nil
}

func (p *progress) scaledOut(set *facts.StatefulSet) error {
	return fmt.Errorf("something has set the replicas of StatefulSet %s to %d: if that is Git or Helm, abort this and use --no-edit", set.Name, set.End-set.First)
}

func (p *progress) verify(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	if !p.cleared(policy) {
		return nil
	}
	if !p.op.NoEdit {
		switch set, ordinal, err := p.memberSet(ctx); {
		case err != nil:
			return err
		case set.Wants(ordinal):
			return p.scaledOut(set)
		}
	}
	doomed, err := p.doomedClaims(ctx)
	if err != nil {
		return err
	}
	for _, claim := range doomed {
		if err := p.deleteClaim(ctx, claim.Name); err != nil {
			return err
		}
	}
	p.finishStep()
	return nil
}

// awaitReturn ends a move only once the roster and the claims have the new group, since nothing else says it afterwards.
func (p *progress) awaitReturn(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	if !p.cleared(policy) {
		return nil
	}
	if step := p.op.Step(); step.To != "" {
		reshaping, err := p.readReshaping(ctx, p.op.Order, false)
		if err != nil {
			return err
		}
		if arrived, err := reshaping.Arrived(step); !arrived {
			return err
		}
	}
	switch pod, err := p.memberPod(ctx); {
	case err != nil:
		return err
	case pod == nil:
		p.say("is gone, and no longer waited for")
	default:
		p.say("has recovered")
	}
	p.finishStep()
	return nil
}

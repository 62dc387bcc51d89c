package checker

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// admissionLag is how long the API server may take to admit by a policy's new status.
const admissionLag = 3 * time.Second

// Operation is what a policy's annotation says of a command that is under way.
type Operation struct {
	Verb, Stage, Request string
	// Steps has the present one first.
	Steps  []struct{ Member, To string }
	Claims map[string]types.UID
}

// OperationOf returns nil if a policy has none.
func OperationOf(policy *v1alpha1.IsolationPolicy) *Operation {
	var op Operation
	if err := json.Unmarshal([]byte(policy.Annotations[v1alpha1.AnnotationOperation]), &op); err != nil {
		return nil
	}
	return &op
}

// request is a command's request to take its member, and the revision at which it made that.
type request struct {
	id       string
	revision int64
}

func (r *replay) noteOperation(policy *policy, now *v1alpha1.IsolationPolicy) {
	op := OperationOf(now)
	policy.operation = op
	if op == nil {
		return
	}
	if op.Request != policy.request.id {
		policy.request = request{op.Request, r.revision}
		if op.Stage == "Remove" {
			r.report.Seen[Sighting("steps of "+op.Verb)]++
		}
	}
	if op.Stage == "Remove" || op.Stage == "Verify" {
		for _, uid := range op.Claims {
			r.doomed.Insert(uid)
		}
	}
	if m := policy.members[op.Steps[0].Member]; m != nil {
		if to := op.Steps[0].To; to != "" {
			m.mayMoveTo = m.mayMoveTo.Union(sets.New(to))
		}
		if m.pod != nil {
			policy.noteCommand(m.pod)
		}
	}
}

// noteCommand notes on a pod that a command is about to take it. The note lasts until the budget rests, because a delete can cross an abort.
func (p *policy) noteCommand(pod *pod) {
	if op := p.operation; op != nil && op.Steps[0].Member == pod.Name {
		if pod.ailed = true; op.Stage == "Remove" {
			pod.commanded = new(p.request)
		}
	}
}

// checkCommand judges a command's removal of a member. The scheduler read the pods after the request.
func (r *replay) checkCommand(policy *policy, p *pod) {
	if policy.spec().Disruption == nil || p.scaledAway && !p.retired() || r.removedByTest[p.UID] != "" || disruptionOf(p.Pod) != "" {
		return
	}
	known := p.commanded.revision
	for name, m := range policy.members {
		if m != p.member && m.served && m.downSince != 0 && m.downSince < known && m.group != groupOf(p.Pod) && len(m.mayMoveTo) == 0 {
			r.violate(OutOfTurn, p, "of %s is taken by a command while %s of %s is down", groupOf(p.Pod), name, m.group)
			return
		}
	}
}

func (p *pod) retired() bool { return p.Annotations[v1alpha1.AnnotationRetired] != "" }

// checkClaimDelete lets nobody but the test delete a claim that no command has said it would.
func (r *replay) checkClaimDelete(claim *corev1.PersistentVolumeClaim) {
	if c := r.claims[claim.Name]; c != nil && c.UID == claim.UID && r.removedByTest[claim.UID] == "" && !r.doomed.Has(claim.UID) {
		r.violate(StrayDelete, claim, "is deleted, and no command's step has named it")
	}
}

// noteNeeded notes the members that a status has had time to protect from a scale-in.
func (p *policy) noteNeeded(now *v1alpha1.IsolationPolicy) {
	if !meta.IsStatusConditionTrue(now.Status.Conditions, v1alpha1.ConditionDrainable) {
		return
	}
	for _, m := range p.members {
		if m.served && m.downSince == 0 && m.history == v1alpha1.HistoryServed && m.neededSince.IsZero() && !m.set.deleted {
			m.neededSince = WrittenAt(now)
		}
	}
}

// checkScaleIn lets a StatefulSet shed needed members of only one group at a time, unless it has an override.
func (r *replay) checkScaleIn(set *statefulSet, now *appsv1.StatefulSet) {
	policy := r.policies[now.Spec.Template.Labels[v1alpha1.LabelPolicy]]
	if size := now.Annotations[v1alpha1.AnnotationAllowScaleTo]; size != "" {
		set.override = size
	}
	if policy == nil || policy.spec().Disruption == nil || set.replicas == 0 || set.override == strconv.Itoa(set.replicas) {
		return
	}
	at := WrittenAt(now)
	for _, name := range slices.Sorted(maps.Keys(policy.members)) {
		m := policy.members[name]
		if m.set != set || m.isWanted() || m.neededSince.IsZero() || at.Sub(m.neededSince) < admissionLag {
			continue
		}
		r.report.Seen[ScaleIns]++
		if last := policy.lastShed; last != nil && last.group != m.group && !last.isWanted() && at.Sub(policy.lastShedAt) < shedTime {
			r.violate(TwoGroupsShed, now, "sheds %s of %s just after a member of %s", name, m.group, last.group)
			return
		}
		policy.lastShed, policy.lastShedAt = m, at
	}
}

package placement

import (
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Workload names the pods that are balanced together: their controller as
// Kind/name, or Ownerless.
type Workload string

// Ownerless is the one workload of all pods that have no controller.
const Ownerless Workload = "Pod"

// StatefulSetWorkload returns the workload of the named StatefulSet.
func StatefulSetWorkload(name string) Workload { return Workload("StatefulSet/" + name) }

// StatefulSet returns the set's name, if the workload is one.
func (w Workload) StatefulSet() (string, bool) { return strings.CutPrefix(string(w), "StatefulSet/") }

// Deployment returns the Deployment's name, if the workload is one.
func (w Workload) Deployment() (string, bool) { return strings.CutPrefix(string(w), "Deployment/") }

// WorkloadOf returns a pod's workload and its family. The two differ only for
// a Deployment, which is the family of its revisions.
func WorkloadOf(pod *corev1.Pod) (workload, family Workload) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		// A StatefulSet is orphaned to change its immutable fields, and its
		// pods must not be forgotten meanwhile.
		if set, ordinal := splitOrdinal(pod.Name); ordinal >= 0 && pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name {
			return StatefulSetWorkload(set), StatefulSetWorkload(set)
		}
		return Ownerless, Ownerless
	}
	kind := owner.Kind
	if group, _, _ := strings.Cut(owner.APIVersion, "/"); group != appsv1.GroupName && (kind == "StatefulSet" || kind == "Deployment") {
		kind += "." + group
	}
	workload = Workload(kind + "/" + owner.Name)
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; kind == "ReplicaSet" && hash != "" {
		if name, ok := strings.CutSuffix(owner.Name, "-"+hash); ok {
			return workload, Workload("Deployment/" + name)
		}
	}
	return workload, workload
}

func ordinalIn(workload Workload, name string) int {
	if _, stateful := workload.StatefulSet(); !stateful {
		return -1
	}
	_, ordinal := splitOrdinal(name)
	return ordinal
}

func splitOrdinal(name string) (set string, ordinal int) {
	if i := strings.LastIndexByte(name, '-'); i > 0 {
		if ordinal, err := strconv.Atoi(name[i+1:]); err == nil {
			return name[:i], ordinal
		}
	}
	return name, -1
}

// Pod is what placement knows of a pod. It is immutable.
type Pod struct {
	*corev1.Pod

	// Policy is the policy that the pod is a member of, if any.
	Policy           string
	Workload, Family Workload
	Shape            *Shape
	// Group is the group label of a bound pod. It is never read from an unbound one.
	Group string
	Pin   string
	Ready bool
	// ReadyChanged is when Ready last changed or, before the kubelet's first
	// report, when the pod was bound.
	ReadyChanged time.Time
	// Gated is true while the pod has GateAssign.
	Gated bool
	// Assigned is the digest that was written when GateAssign was lifted.
	Assigned string

	// ordinal is -1 outside a StatefulSet.
	ordinal int
	claims  []claimRef
}

// claimRef is a claim that a pod mounts.
type claimRef struct {
	name string
	// templated is true for a StatefulSet's claim, made for this member.
	templated bool
	// ephemeral claims go with the pod.
	ephemeral bool
	// leftover claims record the member, but its StatefulSet no longer mounts them.
	leftover bool
}

// PodOf returns the facts of a pod that is a member of policy, or of none.
func PodOf(pod *corev1.Pod, policy string) *Pod {
	p := &Pod{
		Pod:          pod,
		Policy:       policy,
		Shape:        shapeOf(pod),
		Pin:          pod.Labels[v1alpha1.LabelRequestedGroup],
		ReadyChanged: pod.CreationTimestamp.Time,
		Assigned:     pod.Annotations[v1alpha1.AnnotationAssigned],
	}
	p.Workload, p.Family = WorkloadOf(pod)
	p.ordinal = ordinalIn(p.Workload, pod.Name)
	if p.Bound() {
		p.Group = pod.Labels[v1alpha1.LabelGroup]
	}
	if ready := p.condition(corev1.PodReady); ready != nil {
		p.Ready, p.ReadyChanged = ready.Status == corev1.ConditionTrue, ready.LastTransitionTime.Time
	} else if scheduled := p.condition(corev1.PodScheduled); scheduled != nil {
		p.ReadyChanged = scheduled.LastTransitionTime.Time
	}
	for _, gate := range pod.Spec.SchedulingGates {
		p.Gated = p.Gated || gate.Name == v1alpha1.GateAssign
	}
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			name := volume.PersistentVolumeClaim.ClaimName
			p.claims = append(p.claims, claimRef{name: name, templated: name == volume.Name+"-"+pod.Name})
		case volume.Ephemeral != nil:
			p.claims = append(p.claims, claimRef{name: pod.Name + "-" + volume.Name, ephemeral: true})
		}
	}
	return p
}

// Bound reports whether the pod has a node.
func (p *Pod) Bound() bool { return p.Spec.NodeName != "" }

// Terminating reports whether the pod is being deleted.
func (p *Pod) Terminating() bool { return p.DeletionTimestamp != nil }

// Seed reports whether the pod carries the seed label, rightly or not.
func (p *Pod) Seed() bool { return p.Labels[v1alpha1.LabelSeed] == "true" }

// Unscheduled returns the scheduler's reason for leaving the pod unbound, if
// it has given one.
func (p *Pod) Unscheduled() string {
	if c := p.condition(corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse {
		// kube-scheduler appends why it evicted nobody, which buries the cause.
		cause, _, _ := strings.Cut(c.Message, " preemption: ")
		return cause
	}
	return ""
}

func (p *Pod) condition(kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range p.Status.Conditions {
		if p.Status.Conditions[i].Type == kind {
			return &p.Status.Conditions[i]
		}
	}
	return nil
}

// StatefulSet is what placement knows of a StatefulSet. It is immutable.
type StatefulSet struct {
	*appsv1.StatefulSet

	// Policy is the policy that the template names, if any.
	Policy string

	workload Workload
	pin      string
	shape    *Shape
	// first and end bound the wanted ordinals.
	first, end int
	// slots are the wanted ordinals, as far as the member limit.
	slots []slot
}

type slot struct {
	name   string
	claims []claimRef
}

// StatefulSetOf returns the facts of a StatefulSet.
func StatefulSetOf(set *appsv1.StatefulSet) *StatefulSet {
	template := &set.Spec.Template
	s := &StatefulSet{
		StatefulSet: set,
		Policy:      template.Labels[v1alpha1.LabelPolicy],
		workload:    StatefulSetWorkload(set.Name),
		pin:         template.Labels[v1alpha1.LabelRequestedGroup],
		shape:       shapeOf(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}),
	}
	if set.Spec.Ordinals != nil {
		s.first = int(set.Spec.Ordinals.Start)
	}
	s.end = s.first
	if set.DeletionTimestamp == nil {
		s.end += int(ptr.Deref(set.Spec.Replicas, 1))
	}
	for ordinal := s.first; ordinal < min(s.end, s.first+v1alpha1.MaxLastingMembers); ordinal++ {
		s.slots = append(s.slots, s.slot(ordinal))
	}
	return s
}

func (s *StatefulSet) slot(ordinal int) slot {
	name := s.Name + "-" + strconv.Itoa(ordinal)
	var claims []claimRef
	for i := range s.Spec.VolumeClaimTemplates {
		claims = append(claims, claimRef{name: s.Spec.VolumeClaimTemplates[i].Name + "-" + name, templated: true})
	}
	return slot{name: name, claims: claims}
}

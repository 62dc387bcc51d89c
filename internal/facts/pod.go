package facts

import (
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		if set, ordinal := SplitOrdinal(pod.Name); ordinal >= 0 && pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name {
			return StatefulSetWorkload(set), StatefulSetWorkload(set)
		}
		return Ownerless, Ownerless
	}
	kind := owner.Kind
	if group, _, _ := strings.Cut(owner.APIVersion, "/"); group != appsv1.GroupName && (kind == "StatefulSet" || kind == "Deployment") {
		kind += "." + group
	}
	name := plainName(owner.Name, maxNameLength)
	kind = plainName(kind, maxWorkloadLength-len(name)-1)
	workload = Workload(kind + "/" + name)
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; kind == "ReplicaSet" && hash != "" {
		if deployment, ok := strings.CutSuffix(name, "-"+hash); ok && deployment != "" {
			return workload, Workload("Deployment/" + deployment)
		}
	}
	return workload, workload
}

// OrdinalIn returns the ordinal of a StatefulSet's pod, and -1 for any other.
func OrdinalIn(workload Workload, name string) int {
	if _, stateful := workload.StatefulSet(); !stateful {
		return -1
	}
	_, ordinal := SplitOrdinal(name)
	return ordinal
}

// SplitOrdinal splits a name such as db-3. The ordinal is -1 if there is none.
func SplitOrdinal(name string) (set string, ordinal int) {
	i := strings.LastIndexByte(name, '-')
	digits := name[i+1:]
	// The controller writes no sign and no leading zero.
	if i <= 0 || digits == "" || digits[0] < '1' && digits != "0" {
		return name, -1
	}
	ordinal, err := strconv.Atoi(digits)
	if err != nil {
		return name, -1
	}
	return name[:i], ordinal
}

// Pod is what Bulkhead knows of a pod. It is immutable.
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
	// Seen is zero unless the pod comes from an index.
	Seen Seen
	// Gated is true while the pod has GateAssign.
	Gated bool
	// Assigned is the digest that was written when GateAssign was lifted.
	Assigned string

	// These repeat fields that lie far apart in the pod, which a plan would spend its time fetching.
	Name, Node, Nominated string
	// Revision is the StatefulSet's revision that the pod was made from, if any.
	Revision string
	// Ordinal is -1 outside a StatefulSet.
	Ordinal       int
	Mounts        []Mount
	LongestTenure Tenure
}

// Mount is a claim that a pod mounts.
type Mount struct {
	Name string
	// Prefix is true if the member's name completes the claim's.
	Prefix bool
	// Templated is true for a StatefulSet's claim, made for this member.
	Templated bool
	// Ephemeral claims go with the pod.
	Ephemeral bool
	// Leftover claims record the member, but its StatefulSet no longer mounts them.
	Leftover bool
	// Template is what the claim will ask for, if it is yet to be made.
	Template *DiskRequest
}

// NameFor returns the name of the claim as a member mounts it.
func (m Mount) NameFor(member string) string {
	if m.Prefix {
		return m.Name + member
	}
	return m.Name
}

// PodOf returns the facts of a pod that is a member of policy, or of none. A
// label or annotation that is not valid is left out.
func PodOf(pod *corev1.Pod, policy string) *Pod {
	p := &Pod{
		Pod:           pod,
		Policy:        LabelValue(policy),
		Shape:         ShapeOf(pod),
		Pin:           LabelValue(pod.Labels[v1alpha1.LabelRequestedGroup]),
		ReadyChanged:  pod.CreationTimestamp.Time,
		Assigned:      LabelValue(pod.Annotations[v1alpha1.AnnotationAssigned]),
		Gated:         HasGate(&pod.Spec),
		Name:          pod.Name,
		Nominated:     pod.Status.NominatedNodeName,
		Revision:      LabelValue(pod.Labels[appsv1.StatefulSetRevisionLabel]),
		LongestTenure: longestTenure(pod),
	}
	p.Workload, p.Family = WorkloadOf(pod)
	p.Ordinal = OrdinalIn(p.Workload, pod.Name)
	if pod.Spec.NodeName != "" {
		p.Node = plainName(pod.Spec.NodeName, maxNameLength)
		p.Group = LabelValue(pod.Labels[v1alpha1.LabelGroup])
	}
	if ready := condition(pod, corev1.PodReady); ready != nil {
		p.Ready, p.ReadyChanged = ready.Status == corev1.ConditionTrue, ready.LastTransitionTime.Time
	} else if scheduled := condition(pod, corev1.PodScheduled); scheduled != nil {
		p.ReadyChanged = scheduled.LastTransitionTime.Time
	}
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			name := plainName(volume.PersistentVolumeClaim.ClaimName, maxNameLength)
			p.Mounts = append(p.Mounts, Mount{Name: name, Templated: name == volume.Name+"-"+pod.Name})
		case volume.Ephemeral != nil:
			ref := Mount{Name: pod.Name + "-" + volume.Name, Ephemeral: true}
			if template := volume.Ephemeral.VolumeClaimTemplate; template != nil && pod.Spec.NodeName == "" {
				ref.Template = requestOf(&corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
			}
			p.Mounts = append(p.Mounts, ref)
		}
	}
	return p
}

// HasGate reports whether a pod or a template has GateAssign.
func HasGate(spec *corev1.PodSpec) bool {
	return slices.Contains(spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1alpha1.GateAssign})
}

// Bound reports whether the pod has a node.
func (p *Pod) Bound() bool { return p.Spec.NodeName != "" }

// Terminating reports whether the pod is being deleted.
func (p *Pod) Terminating() bool { return p.DeletionTimestamp != nil }

// Seed reports whether the pod carries the seed label, rightly or not.
func (p *Pod) Seed() bool { return p.Labels[v1alpha1.LabelSeed] == "true" }

// Retired reports whether the database has let the pod go.
func (p *Pod) Retired() bool { return p.Annotations[v1alpha1.AnnotationRetired] == "true" }

// Admitted reports whether Bulkhead's admission policy has given the pod its scheduler and gate.
func (p *Pod) Admitted() bool { return p.Annotations[v1alpha1.AnnotationAdmitted] == "true" }

// Unscheduled returns the scheduler's reason for leaving the pod unbound, if
// it has given one.
func (p *Pod) Unscheduled() string {
	if c := condition(p.Pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse {
		// kube-scheduler appends why it evicted nobody, which buries the cause.
		cause, _, _ := strings.Cut(c.Message, " preemption: ")
		return boundedText(cause)
	}
	return ""
}

func condition(p *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range p.Status.Conditions {
		if p.Status.Conditions[i].Type == kind {
			return &p.Status.Conditions[i]
		}
	}
	return nil
}

// HoldsOwnData reports whether a claim that a lasting member of a workload
// mounts is that member's alone.
func (m Mount) HoldsOwnData(workload Workload, claim *Claim) bool {
	_, stateful := workload.StatefulSet()
	return m.Templated || !stateful && !m.Ephemeral && !claim.Shared
}

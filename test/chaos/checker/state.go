package checker

import (
	"iter"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const selectedNode = "volume.kubernetes.io/selected-node"

type policy struct {
	generations []*v1alpha1.IsolationPolicy
	// observed is the generation that the scheduler last reported on.
	observed int64
	pods     map[types.UID]*pod
	members  map[string]*member
	// founder is the claim of the last pod to be marked on an empty disk.
	founder *claim
}

func (p *policy) spec() *v1alpha1.IsolationPolicySpec {
	return &p.generations[len(p.generations)-1].Spec
}

// specsFor yields each spec that the scheduler may have applied to a pod.
func (p *policy) specsFor(pod *pod) iter.Seq[*v1alpha1.IsolationPolicySpec] {
	return func(yield func(*v1alpha1.IsolationPolicySpec) bool) {
		for _, version := range p.generations {
			if version.Generation >= pod.since && !yield(&version.Spec) {
				return
			}
		}
	}
}

type pod struct {
	*corev1.Pod
	// created is a revision, and since a generation of the policy.
	created, since int64
	// member is nil unless the pod is a StatefulSet's.
	member *member

	// successor is true if the pod's mark may be part of a hand-over: it was
	// marked while it ran, or on returning to its data under AfterReady.
	successor bool
	// ailed is true if the pod has had cause to hand over since it was marked.
	ailed bool
}

// member is what outlasts the pods of one StatefulSet ordinal.
type member struct {
	set     string
	ordinal int
	claim   string
	// group is empty until the first bind.
	group string
	// scaledAway is true if the member was ever unwanted, and so gave up its place.
	scaledAway bool
}

type claim struct {
	*corev1.PersistentVolumeClaim
	// placed is the revision at which a node was selected for it, or zero.
	placed int64
	// hasData is true once a pod was Ready on it.
	hasData bool
}

// host returns the node that a local disk ties its member to, if any.
func (c *claim) host() string {
	if c == nil || c.Spec.StorageClassName == nil || *c.Spec.StorageClassName != cluster.LocalClass {
		return ""
	}
	return c.Annotations[selectedNode]
}

func groupOf(pod *corev1.Pod) string { return pod.Labels[v1alpha1.LabelGroup] }

func claimOf(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			return volume.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

func ownerOf(pod *corev1.Pod) types.UID {
	if owner := metav1.GetControllerOf(pod); owner != nil {
		return owner.UID
	}
	return ""
}

func ordinalOf(pod *corev1.Pod) (set string, ordinal int, ok bool) {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != "StatefulSet" {
		return "", 0, false
	}
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, owner.Name+"-"))
	return owner.Name, ordinal, err == nil
}

func findGroup(spec *v1alpha1.IsolationPolicySpec, name string) *v1alpha1.Group {
	for i := range spec.Groups {
		if string(spec.Groups[i].Name) == name {
			return &spec.Groups[i]
		}
	}
	return nil
}

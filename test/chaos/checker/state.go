package checker

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

type policy struct {
	generations []*v1alpha1.IsolationPolicy
	// created is a revision, and observed the generation that the scheduler last reported on.
	created, observed int64
	pods              map[types.UID]*pod
	members           map[string]*member
	// founder is the claim of the last pod to be marked on an empty disk.
	founder *claim
	// vacated is the revision at which a bound pod last left each group.
	vacated map[string]int64
	// largest is the most entries that the roster has had in each group.
	largest map[string]int
	budget  *budget
	// rested is the revision at which the scheduler last brought the budget to rest.
	rested int64
	status v1alpha1.IsolationPolicyStatus
	// held is since when the scheduler has known of the policy's hold.
	held spell

	// operation is nil unless a command is under way. request is the last that any has made.
	operation *Operation
	request   request
	// lastShed is the last needed member that a scale-in took with no override.
	lastShed   *member
	lastShedAt time.Time
}

func (p *policy) name() string { return p.generations[0].Name }

func (p *policy) spec() *v1alpha1.IsolationPolicySpec {
	return &p.generations[len(p.generations)-1].Spec
}

// specsFor yields each spec that the scheduler may have applied to a pod.
func (p *policy) specsFor(pod *pod) iter.Seq[*v1alpha1.IsolationPolicySpec] {
	return p.specsSince(pod.since)
}

func (p *policy) specsSince(generation int64) iter.Seq[*v1alpha1.IsolationPolicySpec] {
	return func(yield func(*v1alpha1.IsolationPolicySpec) bool) {
		for _, version := range p.generations {
			if version.Generation >= generation && !yield(&version.Spec) {
				return
			}
		}
	}
}

// mayHave reports whether any spec that may have applied to a pod passes a test.
func (p *policy) mayHave(pod *pod, test func(*v1alpha1.IsolationPolicySpec) bool) bool {
	return slices.ContainsFunc(slices.Collect(p.specsFor(pod)), test)
}

type pod struct {
	*corev1.Pod
	// created and readySince are revisions, and since is a generation of the policy.
	created, readySince, since int64
	// seenAfter is the end of its member's last pod, or else its creation. A scheduler
	// that is behind takes in a pod ahead of the deletions of others.
	seenAfter int64
	// firstReady is when it first turned Ready, or zero.
	firstReady time.Time
	held       spell
	// member is nil unless the pod is a StatefulSet's.
	member *member
	// scaledAway is true if its StatefulSet has not wanted it at some time.
	scaledAway bool
	// toAdopt is true for a pod that ran before it named the policy, until it has a group.
	toAdopt bool
	// hadRecordedData is true if its claim said that it had data when the pod was created, and it had not retired.
	hadRecordedData bool

	// successor is true if the pod's mark may be part of a hand-over: it was
	// marked while it ran, or on returning to its data under AfterReady.
	successor bool
	// ailed is true if the pod has had cause to hand over since it was marked.
	ailed bool

	// nodeClosedUntil is the last revision at which its node took no pods.
	nodeClosedUntil int64

	// condemned is true if an eviction put its condition on the pod while it was up.
	condemned bool
	// admission is set once the budget has counted the pod's eviction.
	admission *permit
	// batch is set once a rollout has listed the pod.
	batch *batch
	// commanded is set once a command has asked to remove it.
	commanded *request
}

// member is what outlasts the pods of one StatefulSet ordinal.
type member struct {
	set     *statefulSet
	ordinal int
	claim   string
	// pod is nil while the member is absent.
	pod *pod
	// podEnded is the revision at which its last pod went, or zero.
	podEnded int64
	// group is empty until the first bind.
	group string
	// mayMoveTo holds the groups that commands have set out to move it to, until it is Ready in the last.
	mayMoveTo sets.Set[string]
	// unlisted is true while a new policy's roster has yet to take it from its pod or its claim.
	unlisted bool
	// scaledAway is true if the member was ever unwanted, and so gave up its place.
	scaledAway bool

	// shed is true if its StatefulSet has shrunk past it, to a size above zero, or a command has retired it.
	shed bool
	// history is what the roster last said of it.
	history v1alpha1.History

	// serving is true if it has been bound since it was last unwanted.
	serving bool
	// served is true if it has been Ready since then.
	served bool
	// downSince is the revision at which it last stopped being up, or zero while it is up.
	downSince int64
	// lacked is the last revision at which it came back or gave up its place.
	lacked int64
	// neededSince is since when the status has had to protect it from a scale-in, or zero.
	neededSince time.Time
	// evicted is true while it is down because it was evicted.
	evicted bool
	// pass is the last budget that left its name off the list.
	pass *pass
	// rolledTo is the revision for which it was last evicted, if a rollout did that.
	rolledTo string
	rolledAt int64
}

func (m *member) isWanted() bool { return !m.set.deleted && m.ordinal < m.set.replicas }

// leave has the database stop expecting a member.
func (m *member) leave(revision int64) {
	m.serving, m.served, m.evicted, m.rolledTo, m.neededSince = false, false, false, "", time.Time{}
	m.lacked = revision
}

func (m *member) scaleAway(revision int64) {
	m.leave(revision)
	m.scaledAway, m.shed = true, m.shed || !m.set.deleted && m.set.replicas > 0
	if m.pod != nil {
		m.pod.scaledAway = true
	}
}

// mayBeRetired reports whether a scheduler may not know that the member has served since it was shed.
func (m *member) mayBeRetired(disk *claim) bool {
	return m.shed && (!m.served || m.history == v1alpha1.HistoryRetired || disk != nil && disk.Annotations[v1alpha1.AnnotationRetired] != "")
}

type statefulSet struct {
	policy            string
	replicas          int
	minReadySeconds   int32
	deleted, orphaned bool
	// override is the last size that its annotation has allowed.
	override string
	members  map[string]*member
	// recordedSince is the revision before which its policy's status may know nothing of it.
	recordedSince int64
	// update is its updateRevision, which it has had since updateSince.
	update      string
	updateSince int64
	revisions   map[string]*revision
}

// revision is a StatefulSet's template, not etcd's counter.
type revision struct {
	// since is when it first was the updateRevision.
	since int64
	// proven is true once a pod has been Ready on it, and endured once one has stayed so for canaryTime.
	proven, endured bool
}

func groupOf(pod *corev1.Pod) string { return pod.Labels[v1alpha1.LabelGroup] }

// isUp reports whether a pod serves, and is not on its way out.
func isUp(pod *corev1.Pod) bool {
	return cluster.IsReady(pod) && pod.DeletionTimestamp == nil
}

// disruptionOf returns the reason for which Kubernetes is about to delete a pod, if any.
func disruptionOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return condition.Reason
		}
	}
	return ""
}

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

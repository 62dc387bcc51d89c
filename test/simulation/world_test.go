package simulation

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	maxReplicas = 9
	canaryTime  = time.Minute
)

// setUp is what stays the same throughout one history.
type setUp struct {
	// zones has a letter for each node. With one zone, all members are in one group.
	zones string
	// disks is "local", "zonal" or "" for none.
	disks string
	limit string
	// perNode is how many local disks a node has.
	perNode int

	ordered  bool
	minReady time.Duration
	// joinNeedsAll keeps a new member from turning Ready while one that has served is down.
	joinNeedsAll bool
	// With checked, the policy has a check, and a member that has lost its pod takes time to catch up.
	checked    bool
	pauseAfter v1alpha1.PausePoint
}

// world is one database, in a namespace of its own, and the truth about it.
type world struct {
	*cluster
	setUp
	namespace string

	pods    [maxReplicas]*pod
	claims  [maxReplicas]*corev1.PersistentVolumeClaim
	volumes [maxReplicas]*corev1.PersistentVolume
	// set is nil while the pods are orphans. template and replicas are what the user wants of it.
	set       *appsv1.StatefulSet
	template  *template
	templates []*template
	replicas  int
	policies  map[string]*policy
	check     check
	// relabelled is true from when running pods change policy until the scheduler has seen that.
	relabelled bool

	judge
}

// policy is an IsolationPolicy, its budget, and what the scheduler remembers of them.
type policy struct {
	*policies.Stored
	budget *policyv1.PodDisruptionBudget

	memory      disruption.Memory
	report      disruption.Report
	aboutToBind sets.Set[string]
	// stopKnown is true if the scheduler has decided since the policy was held or paused.
	stopKnown bool
}

// template is one revision of the StatefulSet.
type template struct {
	revision, policy string
	flaw             flaw
}

// flaw is what is wrong with a revision.
type flaw string

const (
	sound flaw = ""
	// Its pods crash before they are Ready.
	crashes flaw = "crashes"
	// They run, and never turn Ready.
	hangs flaw = "hangs"
	// They crash on the disk of a member that has served, and work on a new one.
	hatesOldData flaw = "hates old data"
	// They crash 20 seconds after they turn Ready.
	diesYoung flaw = "dies young"
	// They are Ready, and never catch up.
	poisons flaw = "poisons"
)

func newWorld(c *cluster, namespace string, layout setUp) *world {
	w := &world{
		cluster: c, setUp: layout, namespace: namespace, replicas: pick(c, []int{6, 9}), policies: map[string]*policy{},
		judge: judge{trusted: map[*template]bool{}, ran: map[*template]bool{}},
	}
	w.ordered, w.joinNeedsAll = w.random.IntN(5) == 0, w.random.IntN(2) == 0
	w.minReady = pick(w.cluster, []time.Duration{0, 0, 20 * time.Second, 90 * time.Second})
	w.checked, w.pauseAfter = w.random.IntN(2) == 0, pick(w.cluster, []v1alpha1.PausePoint{"", "", v1alpha1.PauseAfterCanary, v1alpha1.PauseAfterGroup})
	if w.checked {
		w.makeCheck()
	}
	// Each database has zones of its own, so that their groups are unlike.
	for i, at := range w.random.Perm(len(w.nodes)) {
		w.nodes[at].Labels[w.zoneKey()] = w.zones[i:][:1]
	}
	for _, name := range []string{"db", "other"} {
		w.policies[name] = &policy{}
		w.makePolicy(name)
	}
	w.setTemplate(w.newTemplate("db", sound))
	w.makeSet()
	return w
}

func (w *world) zoneKey() string { return w.namespace + "/zone" }

func (w *world) tell(format string, args ...any) { w.cluster.tell(w.namespace+": "+format, args...) }

func (w *world) violate(format string, args ...any) {
	w.cluster.violate(w.namespace+": "+format, args...)
}

func (w *world) meta(name string) metav1.ObjectMeta {
	meta := w.Meta(name)
	meta.Namespace, meta.CreationTimestamp = w.namespace, metav1.NewTime(w.now())
	return meta
}

func (w *world) makePolicy(name string) {
	p := w.policies[name]
	p.Stored = &policies.Stored{IsolationPolicy: &v1alpha1.IsolationPolicy{ObjectMeta: w.meta(name), Spec: v1alpha1.IsolationPolicySpec{
		GroupBy:    v1alpha1.LabelKey(w.zoneKey()),
		Disruption: &v1alpha1.Disruption{MaxUnavailable: new(intstr.Parse(w.limit))},
		Rollout:    &v1alpha1.Rollout{CanarySeconds: new(int32(canaryTime / time.Second)), PauseAfter: w.pauseAfter, Last: []v1alpha1.Selector{{"role": "primary"}}},
	}}}
	if w.checked {
		p.Spec.Disruption.Checks = []v1alpha1.Selector{{"app": "check"}}
	}
	if w.disks == "local" {
		// A group has only so many disks, which a deal cannot know.
		zones := slices.Compact([]byte(w.zones))
		p.Spec.Assignments = map[string]v1alpha1.Name{}
		for ordinal := range maxReplicas {
			p.Spec.Assignments[fmt.Sprint("db-", ordinal)] = v1alpha1.Name(zones[ordinal%len(zones):][:1])
		}
	}
	p.memory = disruption.Memory{}
	w.load(index.Objects{Policies: []*policies.Stored{p.Stored}})
}

func (w *world) editPolicy(p *policy, edit func(*v1alpha1.IsolationPolicy)) {
	p.Stored = &policies.Stored{IsolationPolicy: p.DeepCopy()}
	p.ResourceVersion = w.NextVersion()
	edit(p.IsolationPolicy)
	w.load(index.Objects{Policies: []*policies.Stored{p.Stored}})
}

func (w *world) newTemplate(policy string, flaw flaw) *template {
	w.templates = append(w.templates, &template{revision: fmt.Sprint("v", len(w.templates)+1), policy: policy, flaw: flaw})
	return w.templates[len(w.templates)-1]
}

func (w *world) setTemplate(t *template) {
	if t != w.template {
		w.tell("the template is %+v", *t)
		w.template = t
		w.applySet()
	}
}

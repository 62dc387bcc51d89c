package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	clocktesting "k8s.io/utils/clock/testing"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/testobjects"
)

const (
	namespace   = testobjects.Namespace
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

	ordered  bool
	minReady time.Duration
	// joinNeedsAll keeps a new member from turning Ready while one that has served is down.
	joinNeedsAll bool
	// With checked, the policy has a check, and a member that has lost its pod takes time to catch up.
	checked    bool
	pauseAfter v1alpha1.PausePoint
}

// world is a cluster with one StatefulSet, and the truth about it.
type world struct {
	setUp
	testobjects.Builder
	random *rand.Rand
	clock  *clocktesting.FakePassiveClock

	nodes   []*corev1.Node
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
	// drains holds the cordoned nodes. One that is false is never drained.
	drains map[string]bool
	// relabelled is true from when running pods change policy until the scheduler has seen that.
	relabelled bool

	// index is nil while the scheduler is down, which it is until restartAt.
	index     *index.Index
	restartAt time.Time

	judge
	story     []string
	violation string
	seen      map[string]int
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

func newWorld(seed uint64, seen map[string]int) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)),
		judge: judge{trusted: map[*template]bool{}, ran: map[*template]bool{}}, replicas: 6, policies: map[string]*policy{}, drains: map[string]bool{}, seen: seen,
	}
	// Each layout can be drained: no node ties down more members than the limit.
	w.setUp = pick(w, []setUp{
		{zones: "abc", disks: "local", limit: "100%"},
		{zones: "abc", limit: "100%"},
		{zones: "aaabbbccc", disks: "local", limit: "1"},
		{zones: "aaabbbccc", disks: "local", limit: "2"},
		{zones: "aaabbbccc", disks: "zonal", limit: "2"},
		{zones: "aaaaaaaaa", disks: "local", limit: "100%"},
	})
	w.ordered, w.joinNeedsAll = w.random.IntN(5) == 0, w.random.IntN(2) == 0
	w.minReady = pick(w, []time.Duration{0, 0, 20 * time.Second, 90 * time.Second})
	w.checked, w.pauseAfter = w.random.IntN(2) == 0, pick(w, []v1alpha1.PausePoint{"", "", v1alpha1.PauseAfterCanary, v1alpha1.PauseAfterGroup})
	if w.checked {
		w.makeCheck()
	}
	for i, zone := range w.zones {
		node := testobjects.Node(fmt.Sprintf("%c%d", zone, i))
		node.Labels[corev1.LabelTopologyZone] = string(zone)
		w.nodes = append(w.nodes, node)
	}
	for _, name := range []string{"db", "other"} {
		w.policies[name] = &policy{}
		w.makePolicy(name)
	}
	w.setTemplate(w.newTemplate("db", sound))
	w.makeSet()
	return w
}

func pick[T any](w *world, choices []T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) now() time.Time { return w.clock.Now() }

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf("%5d ", w.now().Unix()-1e9)+fmt.Sprintf(format, args...))
}

func (w *world) violate(format string, args ...any) {
	w.violation = cmp.Or(w.violation, fmt.Sprintf(format, args...))
}

func (w *world) meta(name string) metav1.ObjectMeta {
	meta := w.Meta(name)
	meta.CreationTimestamp = metav1.NewTime(w.now())
	return meta
}

// load shows new versions of objects to the scheduler, and unload their deletion.
func (w *world) load(objects index.Objects) {
	if w.index != nil {
		w.index.Load(objects)
	}
}

func (w *world) unload(objects index.Objects) {
	if w.index != nil {
		w.index.Unload(objects)
	}
}

func (w *world) makePolicy(name string) {
	p := w.policies[name]
	p.Stored = &policies.Stored{IsolationPolicy: &v1alpha1.IsolationPolicy{ObjectMeta: w.meta(name), Spec: v1alpha1.IsolationPolicySpec{
		Disruption: &v1alpha1.Disruption{MaxUnavailable: new(intstr.Parse(w.limit))},
		Rollout:    &v1alpha1.Rollout{CanarySeconds: new(int32(canaryTime / time.Second)), PauseAfter: w.pauseAfter, Last: []v1alpha1.Selector{{"role": "primary"}}},
	}}}
	if w.checked {
		p.Spec.Disruption.Checks = []v1alpha1.Selector{{"app": "check"}}
	}
	if w.disks == "local" && w.zones == "aaabbbccc" {
		// nodeFor has a node for only three members of a group, which a deal cannot know.
		p.Spec.Assignments = map[string]v1alpha1.Name{}
		for ordinal := range maxReplicas {
			p.Spec.Assignments[fmt.Sprint("db-", ordinal)] = v1alpha1.Name("abc"[ordinal%3:][:1])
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

func (w *world) cordon(name string, cordoned bool) {
	at := slices.IndexFunc(w.nodes, func(node *corev1.Node) bool { return node.Name == name })
	w.nodes[at] = w.nodes[at].DeepCopy()
	w.nodes[at].Spec.Unschedulable = cordoned
	w.load(index.Objects{Nodes: []corev1.Node{*w.nodes[at]}})
}

func (w *world) cordoned(node string) bool {
	_, cordoned := w.drains[node]
	return cordoned
}

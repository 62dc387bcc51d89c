package binding

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeding"
	"bulkhead.dev/bulkhead/test/testobjects"
)

// fixture has the nodes n1 and n2, and a policy. It has no client, so a write would panic.
type fixture struct {
	*Attempts
	testobjects.Builder
	key index.Key
}

func newFixture(t *testing.T, spec string) *fixture {
	x := index.New(clock.RealClock{}, 1)
	f := &fixture{
		Attempts: New(x, apiwriter.New(x, nil), seeding.New(x, clock.RealClock{})), Builder: testobjects.Builder{T: t},
		key: index.Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName},
	}
	f.putNode(testobjects.Node("n1"))
	f.putNode(testobjects.Node("n2"))
	f.putPolicy(spec)
	return f
}

func (f *fixture) putPolicy(spec string) {
	f.index.Load(index.Objects{Policies: []*policies.Stored{f.Policy(spec, `{}`)}})
}

func (f *fixture) putNode(node *corev1.Node) {
	f.index.Load(index.Objects{Nodes: []corev1.Node{*node}})
}

func (f *fixture) put(pod *corev1.Pod) { f.index.Load(index.Objects{Pods: []corev1.Pod{*pod}}) }

func (f *fixture) add(name string) *corev1.Pod {
	pod := f.Pod(name)
	pod.Labels[appsv1.StatefulSetPodNameLabel] = name
	f.put(pod)
	return pod
}

func (f *fixture) withReadiness(pod *corev1.Pod, status corev1.ConditionStatus) *corev1.Pod {
	return f.Edited(pod, func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status}}
	})
}

func ampleRoom(string, *facts.Shape) int { return 100 }

// reserve takes a pod through the scheduling cycle, to the first node that it may have.
func (f *fixture) reserve(pod *corev1.Pod) *Attempt {
	f.T.Helper()
	f.put(pod)
	a, wait := f.Begin(pod, ampleRoom)
	if wait == "" && a.Filter("n1") == "" {
		wait = a.Reserve("n1")
	} else if wait == "" {
		wait = a.Reserve("n2")
	}
	if wait != "" {
		f.T.Fatal(wait)
	}
	a.ConsiderSeed()
	return a
}

// fail runs an attempt that binds nothing, and returns why this plugin has the pod wait, if it does.
func (f *fixture) fail(pod *corev1.Pod) facts.WaitReason {
	f.Begin(pod, ampleRoom)
	f.Failed(pod)
	w, _ := f.waiting.get(pod.UID)
	return w.wait.Reason
}

func (f *fixture) wantWait(pod *corev1.Pod, want facts.WaitReason) {
	f.T.Helper()
	if got := f.fail(pod); got != want {
		f.T.Fatalf("%s waits for %q, want %q", pod.Name, got, want)
	}
}

func (f *fixture) wantWoken(want ...string) {
	f.T.Helper()
	var got []string
	for _, pod := range f.TakeWakeable(f.key) {
		got = append(got, pod.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.T.Fatalf("woke %v, want %v", got, want)
	}
}

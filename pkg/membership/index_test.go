package membership

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	clocktesting "k8s.io/utils/clock/testing"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// fixture feeds an index by hand, for the orders of events and the spans of
// time that a real cluster cannot be made to show. Its policy has two aliased
// groups and remembers pods by name.
type fixture struct {
	*Index
	t       *testing.T
	key     Key
	clock   *clocktesting.FakePassiveClock
	version int
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, key: Key{Namespace: "ns", Name: "db"}, clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))}
	var err error
	if f.Index, err = New(Config{Informers: informers.NewSharedInformerFactory(nil, 0), Dynamic: dynamic.New(nil), Clock: f.clock}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"n1", "n2"} {
		f.putNode(node(name))
	}
	f.putPolicy(f.decode(`{"stableNames": true, "groups": [{"name": "a"}, {"name": "b"}]}`))
	return f
}

func node(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
}

func (f *fixture) nextVersion() string {
	f.version++
	return strconv.Itoa(f.version)
}

func (f *fixture) decode(spec string) *storedPolicy {
	f.t.Helper()
	return f.decodeWithStatus(spec, `{}`)
}

func (f *fixture) decodeWithStatus(spec, status string) *storedPolicy {
	f.t.Helper()
	raw := &unstructured.Unstructured{}
	if err := raw.UnmarshalJSON([]byte(`{"kind": "IsolationPolicy", "spec": ` + spec + `, "status": ` + status + `}`)); err != nil {
		f.t.Fatal(err)
	}
	raw.SetNamespace(f.key.Namespace)
	raw.SetName(f.key.Name)
	raw.SetUID("policy")
	raw.SetResourceVersion(f.nextVersion())
	raw.SetGeneration(int64(f.version))
	return decodePolicy(raw)
}

func (f *fixture) addPod(name string) *corev1.Pod {
	version := f.nextVersion()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: f.key.Namespace, Name: name, UID: types.UID("uid-" + version), ResourceVersion: version,
		Labels: map[string]string{v1alpha1.LabelPolicy: f.key.Name},
	}}
	f.putPod(pod)
	return pod
}

// addPodWithClaim adds a pod that mounts the unbound claim "data".
func (f *fixture) addPodWithClaim(name string) *corev1.Pod {
	pod := f.addPod(name).DeepCopy()
	pod.ResourceVersion = f.nextVersion()
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	f.putPod(pod)
	f.putClaim(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: f.key.Namespace, Name: "data", UID: "claim"}})
	return pod
}

func (f *fixture) begin(pod *corev1.Pod) *Attempt {
	f.t.Helper()
	attempt, wait := f.Begin(f.t.Context(), pod, func(string, *placement.Shape) int { return 10 })
	if wait != "" {
		f.t.Fatal(wait)
	}
	return attempt
}

func (f *fixture) reserve(pod *corev1.Pod, node string) *Attempt {
	f.t.Helper()
	attempt := f.begin(pod)
	if refusal := attempt.Reserve(node); refusal != "" {
		f.t.Fatal(refusal)
	}
	return attempt
}

func (f *fixture) wantRoster(want ...string) {
	f.t.Helper()
	var got []string
	for _, entry := range f.View(f.key).Plan.Roster() {
		got = append(got, entry.Name+"="+entry.Group)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("roster is %v, want %v", got, want)
	}
}

func TestAnEntryOutlivesItsPodByMinutes(t *testing.T) {
	f := newFixture(t)
	pod := f.addPod("x")
	f.reserve(pod, "n1")
	f.dropPod(pod)
	if next := f.Sweep(f.key); next != forgetAfter {
		t.Fatalf("next sweep in %v, want %v", next, forgetAfter)
	}

	// A return starts the clock again.
	f.clock.SetTime(f.clock.Now().Add(forgetAfter - time.Second))
	pod = f.addPod("x")
	f.Sweep(f.key)
	f.dropPod(pod)
	f.Sweep(f.key)
	f.clock.SetTime(f.clock.Now().Add(forgetAfter - time.Second))
	f.Sweep(f.key)
	f.wantRoster("x=a")

	f.clock.SetTime(f.clock.Now().Add(time.Second))
	f.Sweep(f.key)
	f.wantRoster()
}

func TestReserveChecksAgainAfterAChange(t *testing.T) {
	f := newFixture(t)
	x, y := f.addPod("x"), f.addPod("y")
	late := f.begin(y)
	f.reserve(x, "n1")

	if refusal := late.Reserve("n1"); refusal == "" {
		t.Fatal("two groups reserved one node")
	}
}

func TestAFailedBindHoldsItsPlace(t *testing.T) {
	for name, underWay := range map[string]bool{"before any write": false, "after a write may have gone out": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			x, y := f.addPod("x"), f.addPod("y")
			attempt := f.reserve(x, "n1")
			if underWay {
				attempt.NeedsPreparing(Binder{})
			}
			attempt.Unreserve()
			attempt.Unreserve()

			if _, refusal := f.begin(y).Check("n1"); (refusal != "") != underWay {
				t.Errorf("refusal of the node is %q, want one: %t", refusal, underWay)
			}
		})
	}
}

func TestARecreatedPodInheritsNoReservation(t *testing.T) {
	f := newFixture(t)
	old := f.addPod("x")
	stale := f.reserve(old, "n1")
	// After a broken watch, this comes as an update.
	f.reserve(f.addPod("x"), "n2")
	stale.Unreserve()
	f.putPod(old)

	if m := f.View(f.key).Plan.Member("x"); m.Node != "n2" || m.Group != "a" {
		t.Errorf("x is on %q in %q, want n2 in a", m.Node, m.Group)
	}
}

func TestOnlyRealNodeChangesRecompute(t *testing.T) {
	f := newFixture(t)
	recomputes := func(change func(*corev1.Node)) bool {
		f.View(f.key)
		before, changed := f.Recomputations(), node("n1")
		change(changed)
		f.putNode(changed)
		f.View(f.key)
		return f.Recomputations() > before
	}
	if recomputes(func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, LastHeartbeatTime: metav1.Now()}}
	}) {
		t.Error("a heartbeat caused a recomputation")
	}
	if !recomputes(func(n *corev1.Node) { n.Spec.Unschedulable = true }) {
		t.Error("a cordon caused no recomputation")
	}
}

func TestAnUnreadablePolicyMakesItsMembersWait(t *testing.T) {
	f := newFixture(t)
	pod := f.addPod("x")
	f.putPolicy(f.decode(`{"groups": "a"}`))
	if attempt, wait := f.Begin(t.Context(), pod, nil); attempt != nil {
		t.Fatalf("got an attempt, and wait %q", wait)
	}

	f.putPolicy(f.decode(`{"groups": [{"name": "a"}]}`))
	if woken := f.Wakeable(f.key); len(woken) != 1 {
		t.Fatalf("%d pods were woken, want 1", len(woken))
	}
	f.reserve(pod, "n1")
}

func TestAnUnreadableStatusIsCaughtUpWithAndNeverReplaced(t *testing.T) {
	f := newFixture(t)
	broken := f.decodeWithStatus(`{}`, `{"members": "x"}`)
	if want := strconv.Itoa(f.version); broken.ResourceVersion != want {
		t.Fatalf("its version is %q, want %q", broken.ResourceVersion, want)
	}
	f.putPolicy(broken)
	next, err := f.Index.nextVersion(f.lookup(f.key), func(*policy, *v1alpha1.IsolationPolicyStatus) (bool, error) { return true, nil })
	if next != nil || err == nil {
		t.Errorf("got %v to write, and error %v", next, err)
	}
}

func TestAPodOfNoStatefulSetIsBoundOnlyOnASettledEntry(t *testing.T) {
	for _, settled := range []bool{false, true} {
		f := newFixture(t)
		f.putPolicy(f.decodeWithStatus(`{"stableNames": true, "groups": [{"name": "a"}]}`,
			`{"members": [{"name": "x", "group": "a", "settled": `+strconv.FormatBool(settled)+`}]}`))
		if got := f.reserve(f.addPod("x"), "n1").recorded(f.lookup(f.key)); got != settled {
			t.Errorf("recorded is %t for an entry with settled %t", got, settled)
		}
	}
}

func TestAVolumeThatIsKeptForAClaimHoldsItsHost(t *testing.T) {
	f := newFixture(t)
	f.addPodWithClaim("x")
	y := f.addPod("y")
	volume := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		ClaimRef: &corev1.ObjectReference{Namespace: f.key.Namespace, Name: "data", UID: "claim"},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{"n1"}}},
		}}}},
	}}
	volume.Name = "local"

	f.putVolume(volume)
	if _, refusal := f.begin(y).Check("n1"); !strings.Contains(refusal, "held by") {
		t.Errorf("the volume's host is not held: refusal %q", refusal)
	}
	f.dropVolume(volume)
	if _, refusal := f.begin(y).Check("n1"); refusal != "" {
		t.Errorf("with the volume gone, its host is refused: %s", refusal)
	}
}

func TestAnEmptiedIndexKeepsNothing(t *testing.T) {
	f := newFixture(t)
	pod := f.addPod("x")
	f.reserve(pod, "n1")
	f.dropPolicy(f.decode(`{}`))
	f.dropPod(pod)
	if len(f.namespaces) != 0 {
		t.Errorf("the index still holds %v", f.namespaces)
	}
}

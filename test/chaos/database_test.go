package chaos_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	listers "k8s.io/client-go/listers/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

const (
	// founding is how long an empty seed takes to start a ring. It leaves time for
	// a second founder to be marked, if the scheduler would.
	founding = time.Second
	// starting is how long a ring's other members take. It leaves time for a
	// second one to join or be evicted.
	starting = 400 * time.Millisecond

	// labelRing is on the pods of an app that acts like Cassandra.
	labelRing = "chaos.bulkhead.dev/ring"
	// labelChecks is on a check's pod, and names the kind of app that it asks.
	labelChecks = "chaos.bulkhead.dev/checks"
	// annotationVersion stands for a pod's image. One that starts with brokenVersion
	// is never Ready, and one that starts with crashingVersion never for long.
	annotationVersion = "chaos.bulkhead.dev/version"
	brokenVersion     = "broken"
	crashingVersion   = "crashing"
	// crashAfter is how long a container that keeps crashing is Ready. The kubelet's
	// back-off doubles from firstBackOff, and is as much shorter as the schedulers' timers.
	crashAfter   = time.Second
	firstBackOff = 10 * time.Second / checker.Speedup
	maxBackOff   = 5 * time.Minute / checker.Speedup
)

// database plays the programs in the pods. A ring's member acts like Cassandra:
// on an empty disk it turns Ready only by streaming from a Ready seed, or by
// being a seed itself. A check passes while all of its app's pods that have
// a node are Ready. Other pods are Ready unless they are sick or crashing.
type database struct {
	kubelet *cluster.Kubelet
	pods    listers.PodLister
	claims  listers.PersistentVolumeClaimLister

	mu                    sync.Mutex
	sickUntil, crashUntil map[types.UID]time.Time
	crashes               map[types.UID]crash
	started               map[types.UID]time.Time
	hasData               map[string]bool // by volume
}

// crash is a pod's last.
type crash struct {
	backOff time.Duration
	restart time.Time
}

func startDatabase(t *testing.T, env *cluster.Env) *database {
	factory := informers.NewSharedInformerFactoryWithOptions(env.Cluster.Client, 0, informers.WithNamespace(env.Namespace))
	d := &database{
		kubelet: env.Cluster.Kubelet,
		pods:    factory.Core().V1().Pods().Lister(),
		claims:  factory.Core().V1().PersistentVolumeClaims().Lister(),

		sickUntil:  map[types.UID]time.Time{},
		crashUntil: map[types.UID]time.Time{},
		crashes:    map[types.UID]crash{},
		started:    map[types.UID]time.Time{},
		hasData:    map[string]bool{},
	}
	d.kubelet.ManualReadiness(env.Namespace, true)
	factory.Start(t.Context().Done())
	go wait.Until(d.probe, 100*time.Millisecond, t.Context().Done())
	return d
}

func (d *database) sicken(pod *corev1.Pod, length time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sickUntil[pod.UID] = time.Now().Add(length)
}

func (d *database) crash(pod *corev1.Pod, length time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.crashUntil[pod.UID] = time.Now().Add(length)
}

func (d *database) cure() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.sickUntil)
	clear(d.crashUntil)
}

func (d *database) probe() {
	d.mu.Lock()
	defer d.mu.Unlock()
	pods, _ := d.pods.List(labels.Everything()) // Listing a cache cannot fail.
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		version, now := pod.Annotations[annotationVersion], time.Now()
		if last := d.crashes[pod.UID]; (now.Before(d.crashUntil[pod.UID]) || strings.HasPrefix(version, crashingVersion)) && now.Sub(last.restart) > crashAfter {
			backOff := min(max(2*last.backOff, firstBackOff), maxBackOff)
			d.crashes[pod.UID] = crash{backOff, now.Add(backOff)}
			d.kubelet.Restart(pod)
		}
		sick := now.Before(d.sickUntil[pod.UID]) || now.Before(d.crashes[pod.UID].restart) || strings.HasPrefix(version, brokenVersion)
		d.kubelet.SetReady(pod, (pod.Labels[labelRing] != "true" || d.joined(pod, pods)) && passes(pod, pods) && !sick)
	}
}

// passes is true of a pod that is no check's.
func passes(check *corev1.Pod, pods []*corev1.Pod) bool {
	kind := check.Labels[labelChecks]
	return kind == "" || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return strings.HasPrefix(pod.Name, kind) && cluster.IsBound(pod) && !cluster.IsReady(pod)
	})
}

func (d *database) joined(pod *corev1.Pod, pods []*corev1.Pod) bool {
	claim, err := d.claims.PersistentVolumeClaims(pod.Namespace).Get(cluster.ClaimName(pod.Name))
	if err != nil || claim.Spec.VolumeName == "" {
		return false
	}
	if d.started[pod.UID].IsZero() {
		d.started[pod.UID] = time.Now()
	}
	if cluster.IsReady(pod) {
		d.hasData[claim.Spec.VolumeName] = true
	}
	age := time.Since(d.started[pod.UID])
	if age < starting {
		return false
	}
	// Before it is adopted, a ring has seeds of its own.
	founds := cluster.IsSeed(pod) || pod.Labels[v1alpha1.LabelPolicy] == ""
	return d.hasData[claim.Spec.VolumeName] || founds && age > founding ||
		slices.ContainsFunc(pods, func(peer *corev1.Pod) bool {
			return peer.Labels[cluster.LabelApp] == pod.Labels[cluster.LabelApp] &&
				cluster.IsSeed(peer) && cluster.IsReady(peer) && peer.DeletionTimestamp == nil
		})
}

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

	"bulkhead.dev/bulkhead/test/cluster"
)

// founding is how long an empty seed takes to start a ring. It leaves time for
// a second founder to be marked, if the scheduler would.
const founding = time.Second

// database plays the programs in the pods. A ring's member acts like Cassandra:
// on an empty disk it turns Ready only by streaming from a Ready seed, or by
// being a seed itself. Other pods are Ready unless they are sick.
type database struct {
	kubelet *cluster.Kubelet
	pods    listers.PodLister
	claims  listers.PersistentVolumeClaimLister

	mu        sync.Mutex
	sickUntil map[types.UID]time.Time
	started   map[types.UID]time.Time
	hasData   map[types.UID]bool // by claim
}

func startDatabase(t *testing.T, env *cluster.Env) *database {
	factory := informers.NewSharedInformerFactoryWithOptions(env.Cluster.Client, 0, informers.WithNamespace(env.Namespace))
	d := &database{
		kubelet: env.Cluster.Kubelet,
		pods:    factory.Core().V1().Pods().Lister(),
		claims:  factory.Core().V1().PersistentVolumeClaims().Lister(),

		sickUntil: map[types.UID]time.Time{},
		started:   map[types.UID]time.Time{},
		hasData:   map[types.UID]bool{},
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

func (d *database) cure() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.sickUntil)
}

func (d *database) probe() {
	d.mu.Lock()
	defer d.mu.Unlock()
	pods, _ := d.pods.List(labels.Everything()) // Listing a cache cannot fail.
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		isRing := strings.HasPrefix(pod.Name, "ring")
		d.kubelet.SetReady(pod, (!isRing || d.joined(pod, pods)) && time.Now().After(d.sickUntil[pod.UID]))
	}
}

func (d *database) joined(pod *corev1.Pod, pods []*corev1.Pod) bool {
	claim, err := d.claims.PersistentVolumeClaims(pod.Namespace).Get(cluster.ClaimName(pod.Name))
	if err != nil {
		return false
	}
	if d.started[pod.UID].IsZero() {
		d.started[pod.UID] = time.Now()
	}
	if cluster.IsReady(pod) {
		d.hasData[claim.UID] = true
	}
	return d.hasData[claim.UID] || cluster.IsSeed(pod) && time.Since(d.started[pod.UID]) > founding ||
		slices.ContainsFunc(pods, func(peer *corev1.Pod) bool {
			return peer.Labels[cluster.LabelApp] == pod.Labels[cluster.LabelApp] &&
				cluster.IsSeed(peer) && cluster.IsReady(peer) && peer.DeletionTimestamp == nil
		})
}

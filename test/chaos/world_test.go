package chaos_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// world is the cluster under test, and the damage done to it so far.
type world struct {
	*cluster.Env
	t          *testing.T
	random     *rand.Rand
	dir        string
	proxy      *cluster.Proxy
	schedulers *schedulers
	database   *database
	recordings []func(context.Context) ([]checker.Event, error)
	journal    []string
	// played counts the actions by name.
	played map[string]int
	// removed holds the pods and claims that the test has evicted or deleted, by which it did first.
	removed map[types.UID]checker.Removal
	// restored holds the claims that it has restored.
	restored sets.Set[types.UID]

	zones []string
	nodes []string
	apps  []*app
	// launches numbers the apps, so that none has the name of an earlier one.
	launches int

	chores  []chore
	outages []outage
	// retiring is what is left of a pool that is being replaced, and drainTries counts those on its first node.
	retiring   []string
	drainTries int

	faults                                  []*cluster.Fault
	faultyWrites, refusals, refusedScaleIns int
}

// chore is the end of an action that takes time.
type chore struct {
	due time.Time
	do  func()
}

func newWorld(t *testing.T, c *cluster.Cluster, random *rand.Rand) *world {
	w := &world{
		Env: c.NewEnv(t), t: t, random: random, dir: t.TempDir(), zones: []string{"a", "b", "c"},
		played: map[string]int{}, removed: map[types.UID]checker.Removal{}, restored: sets.New[types.UID](),
	}
	var err error
	w.proxy, err = c.StartProxy()
	w.Must(err)
	w.schedulers = &schedulers{t: t, env: w.Env, proxy: w.proxy}
	w.database = startDatabase(t, w.Env)

	// Pods are read first, so that the rest is known for each of their versions.
	core := c.Client.CoreV1()
	record[*corev1.Pod](w, core.Pods(w.Namespace))
	record[*corev1.PersistentVolumeClaim](w, core.PersistentVolumeClaims(w.Namespace))
	record[*corev1.PersistentVolume](w, core.PersistentVolumes())
	record[*corev1.Node](w, core.Nodes())
	record[*appsv1.StatefulSet](w, c.Client.AppsV1().StatefulSets(w.Namespace))
	record[*policyv1.PodDisruptionBudget](w, c.Client.PolicyV1().PodDisruptionBudgets(w.Namespace))
	record[*v1alpha1.IsolationPolicy](w, c.Policies(w.Namespace))
	return w
}

func (w *world) populate() {
	w.createPriorities()
	w.startChecks()
	for _, zone := range w.zones {
		for range nodesPerZone {
			w.addNode(cluster.Node{Zone: zone})
		}
	}
	for _, kind := range kinds() {
		a := w.newApp(kind)
		w.CreatePolicy(a.name, a.spec)
		w.createWorkload(a, a.name)
		w.apps = append(w.apps, a)
	}
}

// later has tick call a function once some time has passed.
func (w *world) later(wait time.Duration, do func()) {
	w.chores = append(w.chores, chore{time.Now().Add(wait), do})
}

// upTo returns a random time.
func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit)))
}

// tick takes the next step of all that is under way.
func (w *world) tick() {
	w.schedulers.tend()
	// A chore may add others.
	chores := w.chores
	w.chores = nil
	for _, c := range chores {
		if time.Now().After(c.due) {
			c.do()
		} else {
			w.chores = append(w.chores, c)
		}
	}
	for _, a := range w.apps {
		w.reapCommand(a)
	}
	w.stepDrains()
}

// podsOf leaves out failed pods, which a Deployment never deletes.
func (w *world) podsOf(a *app) cluster.Pods {
	return w.Pods().Where(func(pod *corev1.Pod) bool {
		return pod.Labels[cluster.LabelApp] == a.name && pod.Status.Phase != corev1.PodFailed
	})
}

func (w *world) claimsOf(a *app) map[string]*corev1.PersistentVolumeClaim {
	list, err := w.Cluster.Client.CoreV1().PersistentVolumeClaims(w.Namespace).List(w.t.Context(), a.selector())
	w.Must(err)
	claims := map[string]*corev1.PersistentVolumeClaim{}
	for i := range list.Items {
		claims[list.Items[i].Name] = &list.Items[i]
	}
	return claims
}

func (w *world) removePod(name string) { w.removePodWith(name, &metav1.DeleteOptions{}) }

// removePodWith reads the answer, which the typed client drops, to learn which pod of that name went.
func (w *world) removePodWith(name string, options *metav1.DeleteOptions) {
	var pod corev1.Pod
	w.unlessGone(w.Cluster.Client.CoreV1().RESTClient().Delete().
		Namespace(w.Namespace).Resource("pods").Name(name).Body(options).Do(w.t.Context()).Into(&pod))
	w.removed[pod.UID] = cmp.Or(w.removed[pod.UID], checker.Deleted)
}

func (w *world) removeClaim(name string) {
	var claim corev1.PersistentVolumeClaim
	w.unlessGone(w.Cluster.Client.CoreV1().RESTClient().Delete().
		Namespace(w.Namespace).Resource("persistentvolumeclaims").Name(name).Do(w.t.Context()).Into(&claim))
	w.removed[claim.UID] = checker.Deleted
}

// removeDisks deletes the claims of some pods, and then the pods.
func (w *world) removeDisks(pods ...string) {
	for _, pod := range pods {
		w.removeClaim(cluster.ClaimName(pod))
	}
	for _, pod := range pods {
		w.removePod(pod)
	}
}

// unlessGone is Must for a target that an earlier action may have removed.
func (w *world) unlessGone(err error) {
	w.t.Helper()
	if !apierrors.IsNotFound(err) {
		w.Must(err)
	}
}

// note records an action, with the time as the schedulers' logs give it.
func (w *world) note(format string, args ...any) {
	w.journal = append(w.journal, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(n string) bool { return n == name })
}

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// world is the cluster under test, and the damage done to it so far.
type world struct {
	*cluster.Env
	t          *testing.T
	random     *rand.Rand
	proxy      *cluster.Proxy
	schedulers *schedulers
	database   *database
	recordings []func(context.Context) ([]checker.Event, error)
	journal    []string

	zones []string
	nodes []string
	apps  []*app
	// launches numbers the apps, so that none has the name of an earlier one.
	launches int

	disturbed    []string
	faults       []*cluster.Fault
	faultyWrites int
}

// app is a workload and its policy, which share a name.
type app struct {
	kind
	name     string
	replicas int32
}

// kind is a way to use Bulkhead. With no disk it is a Deployment.
type kind struct {
	prefix      string
	disk        string
	maxReplicas int32
	spec        v1alpha1.IsolationPolicySpec
}

func kinds() []kind {
	seeds := func(mode v1alpha1.SeedMode, perGroup int32) *v1alpha1.Seeds {
		return &v1alpha1.Seeds{Mode: mode, PerGroup: perGroup, UnreadySeconds: 3}
	}
	return []kind{
		{"ring", cluster.LocalClass, 8, v1alpha1.IsolationPolicySpec{
			Groups: []v1alpha1.Group{{Name: "r1"}, {Name: "r2"}, {Name: "r3"}},
			Seeds:  seeds(v1alpha1.SeedAfterReady, 1),
		}},
		// It can be scaled past its caps.
		{"zonal", cluster.ZonalClass, 11, v1alpha1.IsolationPolicySpec{
			Groups: []v1alpha1.Group{
				{Name: "r1", NumInstances: 3, Zones: []v1alpha1.Name{"a"}},
				{Name: "r2", NumInstances: 3, Zones: []v1alpha1.Name{"b"}},
				{Name: "r3", NumInstances: 3, Zones: []v1alpha1.Name{"c"}},
			},
			Seeds: seeds(v1alpha1.SeedAtBind, 2),
		}},
		// It cannot, for a rollout would never end.
		{"web", "", 6, v1alpha1.IsolationPolicySpec{
			Groups:  []v1alpha1.Group{{Name: "r1", NumInstances: 2}, {Name: "r2", NumInstances: 2}, {Name: "r3", NumInstances: 2}},
			Balance: v1alpha1.BalanceBestEffort,
			Seeds:   seeds(v1alpha1.SeedAtBind, 1),
		}},
	}
}

func newWorld(t *testing.T, c *cluster.Cluster, random *rand.Rand) *world {
	w := &world{Env: c.NewEnv(t), t: t, random: random, zones: []string{"a", "b", "c"}}
	var err error
	w.proxy, err = c.StartProxy()
	w.Must(err)
	w.schedulers = &schedulers{t: t, env: w.Env, proxy: w.proxy}
	w.database = startDatabase(t, w.Env)

	// Pods are read first, so that the rest is known for each of their versions.
	core := c.Client.CoreV1()
	record[*corev1.Pod](w, core.Pods(w.Namespace))
	record[*corev1.PersistentVolumeClaim](w, core.PersistentVolumeClaims(w.Namespace))
	record[*corev1.Node](w, core.Nodes())
	record[*appsv1.StatefulSet](w, c.Client.AppsV1().StatefulSets(w.Namespace))
	record[*v1alpha1.IsolationPolicy](w, c.Policies(w.Namespace))
	return w
}

func (w *world) populate() {
	for _, zone := range w.zones {
		for range 3 {
			w.addNode(zone)
		}
	}
	for _, kind := range kinds() {
		w.apps = append(w.apps, w.launch(kind))
	}
}

func (w *world) addNode(zone string) {
	w.nodes = append(w.nodes, w.AddNodes(1, cluster.Node{Zone: zone})...)
}

func (w *world) launch(kind kind) *app {
	w.launches++
	a := &app{kind: kind, name: fmt.Sprint(kind.prefix, w.launches), replicas: 3 + w.random.Int32N(kind.maxReplicas-2)}
	w.CreatePolicy(a.name, kind.spec)
	workload := cluster.Workload{Name: a.name, Policy: a.name, Replicas: a.replicas, Disk: kind.disk}
	if kind.disk == "" {
		w.CreateDeployment(workload)
	} else {
		w.CreateStatefulSet(workload)
	}
	return a
}

func (a *app) selector() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: cluster.LabelApp + "=" + a.name}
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

func (w *world) removePod(name string) {
	w.unlessGone(w.Cluster.Client.CoreV1().Pods(w.Namespace).Delete(w.t.Context(), name, metav1.DeleteOptions{}))
}

// removeDisks deletes the claims of some pods, and then the pods.
func (w *world) removeDisks(pods ...string) {
	for _, pod := range pods {
		w.unlessGone(w.Cluster.Client.CoreV1().PersistentVolumeClaims(w.Namespace).Delete(w.t.Context(), cluster.ClaimName(pod), metav1.DeleteOptions{}))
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

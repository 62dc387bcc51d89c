package chaos_test

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// The kinds of app, as their names begin.
const (
	ring    = "ring"
	zonal   = "zonal"
	aliased = "aliased"
	guarded = "guarded"
	steady  = "steady"
	web     = "web"
	tied    = "tied"
	twin    = "twin"
	nomad   = "nomad"
)

// app is a workload and its policy, which share a name until the policy is swapped.
type app struct {
	kind
	name, policy string
	// formerPolicy is the one that its pods are leaving, if any.
	formerPolicy string
	replicas     int32
	// version is its template's. goodVersion is the last that was not bad, and formerVersion the one before.
	version, goodVersion, formerVersion string
	// command is the last that was run on it, or nil.
	command *command
	// abandoned is true from an operation's loss or abort until the app is next at rest.
	abandoned bool
}

// kind is a way to use Bulkhead. With no disk it is a Deployment.
type kind struct {
	prefix                   string
	disk                     string
	minAtLaunch, maxReplicas int32
	spec                     v1alpha1.IsolationPolicySpec
}

func kinds() []kind {
	seeds := func(mode v1alpha1.SeedMode, perGroup int32) *v1alpha1.Seeds {
		return &v1alpha1.Seeds{Mode: mode, PerGroup: perGroup, UnreadySeconds: 3}
	}
	everywhere := func(limit int32) []v1alpha1.Group {
		return []v1alpha1.Group{{Name: "r1", NumInstances: limit}, {Name: "r2", NumInstances: limit}, {Name: "r3", NumInstances: limit}}
	}
	byZone := func(limit int32) []v1alpha1.Group {
		groups := everywhere(limit)
		for i, zone := range []v1alpha1.Name{"a", "b", "c"} {
			groups[i].Zones = []v1alpha1.Name{zone}
		}
		return groups
	}
	wholeGroup := func(checks ...v1alpha1.Selector) *v1alpha1.Disruption {
		return &v1alpha1.Disruption{MaxUnavailable: new(intstr.FromString("100%")), Checks: checks}
	}
	type spec = v1alpha1.IsolationPolicySpec
	return []kind{
		{ring, cluster.LocalClass, 3, 8, spec{Groups: everywhere(0), Seeds: seeds(v1alpha1.SeedAfterReady, 1)}},
		// It can be scaled past its caps.
		{zonal, cluster.ZonalClass, 3, 11, spec{Groups: byZone(3), Seeds: seeds(v1alpha1.SeedAtBind, 2)}},
		// A member's disk is in reach of whichever group it is assigned to.
		{aliased, cluster.ZonalClass, 3, 6, spec{Groups: everywhere(0), Seeds: seeds(v1alpha1.SeedAtBind, 1)}},
		{guarded, cluster.ZonalClass, 6, 9, spec{
			Groups: byZone(0), Seeds: seeds(v1alpha1.SeedAfterReady, 1), Joining: v1alpha1.JoiningOneAtATime,
			Disruption: &v1alpha1.Disruption{MaxUnavailable: new(intstr.FromInt32(2))}, Rollout: &v1alpha1.Rollout{},
		}},
		// It is spared most failures, so that its budget often allows an eviction and gives passes.
		{steady, cluster.ZonalClass, 7, 9, spec{
			Groups: byZone(0), Seeds: seeds(v1alpha1.SeedAfterReady, 1),
			Disruption: wholeGroup(v1alpha1.Selector{labelChecks: steady}), Rollout: &v1alpha1.Rollout{},
		}},
		// These two have local disks on the same hosts, and leave them in this order.
		{tied, cluster.LocalClass, 5, 7, spec{
			Groups: byZone(0), Seeds: seeds(v1alpha1.SeedAtBind, 1),
			Disruption: wholeGroup(v1alpha1.Selector{labelChecks: tied}), Rollout: &v1alpha1.Rollout{},
		}},
		{twin, cluster.LocalClass, 5, 7, spec{Groups: byZone(0), Seeds: seeds(v1alpha1.SeedAtBind, 1), Disruption: wholeGroup(), Rollout: &v1alpha1.Rollout{}}},
		// It moves from one policy to another.
		{nomad, cluster.ZonalClass, 4, 5, spec{Groups: byZone(0), Disruption: &v1alpha1.Disruption{}}},
		// It cannot be scaled past its caps, for a rollout would never end.
		{web, "", 3, 6, spec{Groups: everywhere(2), Balance: v1alpha1.BalanceBestEffort, Seeds: seeds(v1alpha1.SeedAtBind, 1)}},
	}
}

func (w *world) newApp(kind kind) *app {
	w.launches++
	replicas := kind.minAtLaunch + w.random.Int32N(kind.maxReplicas-kind.minAtLaunch+1)
	name := fmt.Sprint(kind.prefix, w.launches)
	return &app{kind: kind, name: name, policy: name, replicas: replicas}
}

func (k kind) isRing() bool {
	return k.spec.Seeds != nil && k.spec.Seeds.Mode == v1alpha1.SeedAfterReady
}

func (k kind) sharesHosts() bool { return k.disk == cluster.LocalClass && k.spec.Disruption != nil }

// createWorkload creates an app's StatefulSet or Deployment, whose pods name a policy unless it is empty.
func (w *world) createWorkload(a *app, policy string) {
	workload := cluster.Workload{
		Name: a.name, Policy: policy, Replicas: a.replicas, Disk: a.disk, CPU: "100m", OnDelete: a.spec.Disruption != nil,
		Labels: map[string]string{labelRing: strconv.FormatBool(a.isRing())},
	}
	if a.disk == "" {
		w.CreateDeployment(workload)
	} else {
		w.CreateStatefulSet(workload)
	}
	if a.prefix == steady {
		w.EditStatefulSet(a.name, func(set *appsv1.StatefulSet) { set.Spec.MinReadySeconds = 3 })
	}
}

// replace deletes an app, and makes it a new one that has yet to be created.
func (w *world) replace(a *app) {
	ctx, client := w.t.Context(), w.Cluster.Client
	if a.command.runs() {
		_ = a.command.Process.Kill() // It may have just ended.
	}
	if a.disk == "" {
		w.Must(client.AppsV1().Deployments(w.Namespace).Delete(ctx, a.name, metav1.DeleteOptions{}))
	} else {
		w.Must(client.AppsV1().StatefulSets(w.Namespace).Delete(ctx, a.name, metav1.DeleteOptions{}))
	}
	for name := range w.claimsOf(a) {
		w.removeClaim(name)
	}
	w.DeletePolicy(a.policy)
	next := w.newApp(a.kind)
	w.note("replace %s with %s of %d", a.name, next.name, next.replicas)
	*a = *next
}

func (w *world) editTemplate(a *app, change func(*corev1.PodTemplateSpec)) {
	if a.disk == "" {
		w.EditDeployment(a.name, func(d *appsv1.Deployment) { change(&d.Spec.Template) })
	} else {
		w.EditStatefulSet(a.name, func(set *appsv1.StatefulSet) { change(&set.Spec.Template) })
	}
}

// observedSet returns an app's StatefulSet, once its controller has acted on the last edit.
func (w *world) observedSet(a *app) (set *appsv1.StatefulSet) {
	w.Eventually(func() (err error) {
		set, err = w.Cluster.Client.AppsV1().StatefulSets(w.Namespace).Get(w.t.Context(), a.name, metav1.GetOptions{})
		if err == nil && set.Status.ObservedGeneration != set.Generation {
			return fmt.Errorf("generation %d of %s is not observed", set.Generation, a.name)
		}
		return err
	})
	return set
}

func (a *app) selector() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: cluster.LabelApp + "=" + a.name}
}

// podNames names a StatefulSet's first n pods.
func (a *app) podNames(n int32) (names []string) {
	for ordinal := range n {
		names = append(names, fmt.Sprint(a.name, "-", ordinal))
	}
	return names
}

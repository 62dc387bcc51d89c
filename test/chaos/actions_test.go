package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// act does one random thing to one app, or to what they all share.
func (w *world) act(plan *rand.Rand) {
	var deck []func(*app)
	for _, action := range []struct {
		percent int
		do      func(*app)
	}{
		{20, w.deletePod}, {3, w.failPod}, {7, w.sickenPod}, {8, w.loseDisk},
		{4, w.restartAll}, {2, w.wipe}, {11, w.scale}, {2, w.relaunch},
		{8, w.editPolicy}, {12, w.disturbNode}, {2, w.loseNode}, {21, w.breakWrites},
	} {
		deck = append(deck, slices.Repeat([]func(*app){action.do}, action.percent)...)
	}
	pick(plan, deck)(pick(plan, w.apps))
}

// victim picks a pod, and favours seeds. It waits out an app that has none.
func (w *world) victim(a *app) *corev1.Pod {
	var pods cluster.Pods
	w.Eventually(func() error {
		if pods = w.podsOf(a); len(pods) == 0 {
			return fmt.Errorf("%s has no pods", a.name)
		}
		return nil
	})
	return pods[pick(w.random, slices.Concat(pods.Names(), pods.Where(cluster.IsSeed).Names()))]
}

func (w *world) deletePod(a *app) {
	name := w.victim(a).Name
	w.note("delete pod %s", name)
	w.removePod(name)
}

func (w *world) failPod(a *app) {
	name := w.victim(a).Name
	w.note("fail pod %s", name)
	w.unlessGone(w.Cluster.Kubelet.Fail(w.t.Context(), w.Namespace, name))
}

// sickenPod lasts on either side of unreadySeconds.
func (w *world) sickenPod(a *app) {
	pod, length := w.victim(a), time.Duration(500+w.random.IntN(6000))*time.Millisecond
	w.note("make pod %s unready for %s", pod.Name, length)
	w.database.sicken(pod, length)
}

func (w *world) loseDisk(a *app) {
	name := w.victim(a).Name
	w.note("delete pod %s and any disk", name)
	w.removeDisks(name)
}

// restartAll is a full outage for a StatefulSet, and a rollout for a Deployment.
func (w *world) restartAll(a *app) {
	w.note("restart %s", a.name)
	if a.disk == "" {
		w.EditDeployment(a.name, func(d *appsv1.Deployment) {
			d.Spec.Template.Annotations = map[string]string{"rollout": fmt.Sprint(len(w.journal))}
		})
		return
	}
	for name := range w.podsOf(a) {
		w.removePod(name)
	}
}

// wipe loses all of an app's data, or all but that of one member.
func (w *world) wipe(a *app) {
	var names []string
	for ordinal := range a.maxReplicas {
		names = append(names, fmt.Sprint(a.name, "-", ordinal))
	}
	if w.random.IntN(2) == 0 {
		names = without(names, w.victim(a).Name)
	}
	w.note("delete any disks of %v", names)
	w.removeDisks(names...)
	w.restartAll(a)
}

func (w *world) scale(a *app) {
	a.replicas = 1 + w.random.Int32N(a.maxReplicas)
	w.note("scale %s to %d", a.name, a.replicas)
	if a.disk == "" {
		w.EditDeployment(a.name, func(d *appsv1.Deployment) { d.Spec.Replicas = &a.replicas })
	} else {
		w.Scale(a.name, a.replicas)
	}
}

// relaunch replaces an app with a new one. Members are dealt only once, so
// without it a long run would test little but their return.
func (w *world) relaunch(a *app) {
	ctx, client := w.t.Context(), w.Cluster.Client
	if a.disk == "" {
		w.Must(client.AppsV1().Deployments(w.Namespace).Delete(ctx, a.name, metav1.DeleteOptions{}))
	} else {
		w.Must(client.AppsV1().StatefulSets(w.Namespace).Delete(ctx, a.name, metav1.DeleteOptions{}))
	}
	w.Must(client.CoreV1().PersistentVolumeClaims(w.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, a.selector()))
	w.DeletePolicy(a.name)
	next := w.launch(a.kind)
	w.note("replace %s with %s of %d", a.name, next.name, next.replicas)
	*a = *next
}

func (w *world) editPolicy(a *app) {
	edits := []func(*v1alpha1.IsolationPolicySpec){
		func(spec *v1alpha1.IsolationPolicySpec) { spec.Groups = append(spec.Groups[1:], spec.Groups[0]) },
		func(spec *v1alpha1.IsolationPolicySpec) { spec.Seeds.PerGroup = 3 - spec.Seeds.PerGroup },
		func(spec *v1alpha1.IsolationPolicySpec) {
			if len(spec.Groups) == len(a.spec.Groups) {
				alias := spec.Groups[0]
				alias.Name = "r4"
				spec.Groups = append(spec.Groups, alias)
			}
		},
	}
	switch a.disk {
	case "":
		// A StatefulSet's deal may be older than any cap that a checker could hold it to.
		limit := 2 + w.random.Int32N(2)
		edits = append(edits, func(spec *v1alpha1.IsolationPolicySpec) { spec.Groups[0].NumInstances = limit })
	case cluster.ZonalClass:
		// Under AfterReady this would waive the very rules being checked.
		name := v1alpha1.PodName(fmt.Sprint(a.name, "-", w.random.Int32N(a.maxReplicas)))
		edits = append(edits, func(spec *v1alpha1.IsolationPolicySpec) { spec.Seeds.Always = []v1alpha1.PodName{name} })
	}
	w.note("edit policy %s", a.name)
	w.EditPolicy(a.name, pick(w.random, edits))
}

// disturbNode keeps a few nodes out of service, and restores the oldest of them.
func (w *world) disturbNode(*app) {
	name := pick(w.random, w.nodes)
	w.disturbed = append(without(w.disturbed, name), name)
	switch w.random.IntN(3) {
	case 0:
		w.note("cordon %s", name)
		w.EditNode(name, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	case 1:
		w.note("start maintenance on %s", name)
		w.EditNode(name, func(node *corev1.Node) { node.Labels[v1alpha1.LabelMaintenance] = "true" })
	default:
		w.note("cut off %s", name)
		w.Must(w.Cluster.SetNodeReachable(w.t.Context(), name, false))
	}
	w.restoreNodes(2)
}

func (w *world) restoreNodes(leave int) {
	for ; len(w.disturbed) > leave; w.disturbed = w.disturbed[1:] {
		name := w.disturbed[0]
		w.note("restore %s", name)
		w.Must(w.Cluster.SetNodeReachable(w.t.Context(), name, true))
		w.EditNode(name, func(node *corev1.Node) {
			node.Spec.Unschedulable = false
			delete(node.Labels, v1alpha1.LabelMaintenance)
		})
	}
}

// loseNode deletes a node with its local disks. Another takes its place, unless
// the zone has grown.
func (w *world) loseNode(*app) {
	name := pick(w.random, w.nodes)
	w.note("lose %s", name)
	zone := w.Node(name).Labels[corev1.LabelTopologyZone]
	w.nodes, w.disturbed = without(w.nodes, name), without(w.disturbed, name)
	w.DeleteNodes(name)
	if len(w.nodesIn([]v1alpha1.Name{v1alpha1.Name(zone)})) < 3 {
		w.addNode(zone)
	}
	for _, a := range w.apps {
		w.dropLostDisks(a)
	}
}

// breakWrites spoils the scheduler's next few writes of one kind. A write that
// the proxy reports as failed has been committed already or never will be.
func (w *world) breakWrites(*app) {
	rule := cluster.Rule{
		Resource: pick(w.random, []string{"pods", "pods/binding", "pods/status", "persistentvolumeclaims", "isolationpolicies/status"}),
		Times:    1 + w.random.IntN(3),
	}
	var how string
	switch w.random.IntN(3) {
	case 0:
		rule.Action, rule.Code = cluster.Fail, pick(w.random, []int{http.StatusInternalServerError, http.StatusTooManyRequests})
		how = fmt.Sprint("fail with ", rule.Code)
	case 1:
		rule.Action, rule.Code = cluster.CommitThenFail, pick(w.random, []int{http.StatusInternalServerError, http.StatusGatewayTimeout})
		how = fmt.Sprint("commit and then fail with ", rule.Code)
	default:
		rule.Action, rule.Delay = cluster.Delay, time.Duration(100+w.random.IntN(1500))*time.Millisecond
		how = fmt.Sprint("take ", rule.Delay)
	}
	w.note("have %d writes to %s %s", rule.Times, rule.Resource, how)
	w.faults = append(w.faults, w.proxy.Inject(rule))
	// Unspent faults would pile up until no write of a rare kind got through.
	w.releaseFaults(5)
}

func (w *world) releaseFaults(leave int) {
	for ; len(w.faults) > leave; w.faults = w.faults[1:] {
		w.faults[0].Release()
		w.faultyWrites += w.faults[0].Hits()
	}
}

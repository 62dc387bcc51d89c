package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// drainEveryZone drains a node of each zone at once, on a cluster that is at rest, and uncordons each as it ends.
// They must all end with no help. It favours the nodes to which most guarded members are tied.
func (w *world) drainEveryZone() error {
	tiedPods := w.Pods().Where(func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(w.apps, func(a *app) bool { return a.name == pod.Labels[cluster.LabelApp] && a.sharesHosts() })
	})
	var nodes []string
	for _, zone := range w.zones {
		candidates := w.nodesIn([]v1alpha1.Name{v1alpha1.Name(zone)})
		for _, name := range tiedPods.Names() {
			if node := tiedPods[name].Spec.NodeName; slices.Contains(candidates, node) {
				candidates = append(candidates, node, node)
			}
		}
		nodes = append(nodes, pick(w.random, candidates))
		// The promise is for members that can run again, and other groups may hold the rest of the zone.
		w.addNode(cluster.Node{Zone: zone})
	}
	w.note("drain %v to the end", nodes)
	w.cordon(nodes...)
	var progress watchdog
	return progress.poll(w.t.Context(), func(context.Context) error {
		w.tick()
		left := w.Pods().Where(func(pod *corev1.Pod) bool {
			return slices.Contains(nodes, pod.Spec.NodeName) && pod.Status.Phase != corev1.PodFailed
		})
		w.evict(left.Where(func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }))
		progress.note("drains", len(left))
		nodes = slices.DeleteFunc(nodes, func(node string) bool {
			empty := len(left.Where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })) == 0
			if empty {
				w.note("uncordon %s", node)
				w.EditNode(node, func(node *corev1.Node) { node.Spec.Unschedulable = false })
			}
			return empty
		})
		if len(nodes) == 0 {
			return nil
		}
		amiss := []error{fmt.Errorf("the drains of %v wait for %v", nodes, left.Names())}
		for _, a := range w.apps {
			if a.spec.Disruption != nil {
				amiss = append(amiss, fmt.Errorf("%s says %s", a.policy, drainable(w.Policy(a.policy))))
			}
		}
		return errors.Join(amiss...)
	})
}

func drainable(policy *v1alpha1.IsolationPolicy) string {
	if c := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionDrainable); c != nil {
		return c.Reason + ": " + c.Message
	}
	return "nothing"
}

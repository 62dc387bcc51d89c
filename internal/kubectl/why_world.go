package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// readDrains reads as much as the user may of what a drain of some nodes depends
// on, and says what is hidden. extra selects pods that it reads beside members and checks.
func (c *client) readDrains(ctx context.Context, nodes []string, extra fields.Selector) (_ *forecast.Drains, hidden []string, err error) {
	w, err := c.readGuarded(ctx, metav1.NamespaceAll, extra)
	if apierrors.IsForbidden(err) {
		hidden = append(hidden, "namespaces other than "+c.namespace)
		w, err = c.readGuarded(ctx, c.namespace, extra)
	}
	if err != nil {
		return nil, nil, err
	}
	switch volumes, err := c.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{}); {
	case apierrors.IsForbidden(err):
		hidden = append(hidden, "volumes")
	case err != nil:
		return nil, nil, err
	default:
		w.Volumes = volumes.Items
	}
	var sight forecast.Sight
	switch list, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{}); {
	case apierrors.IsForbidden(err):
		// Volumes would seem to be on nodes that do not exist.
		hidden, w.Nodes, w.Volumes, sight.NodesHidden = append(hidden, "nodes"), nodesOfPods(w.Pods), nil, true
	case err != nil:
		return nil, nil, err
	default:
		w.Nodes = list.Items
		for _, name := range nodes {
			runsPod := slices.ContainsFunc(w.Pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == name })
			if !runsPod && !slices.Contains(names(w.Nodes), name) {
				return nil, nil, fmt.Errorf("there is no node %q", name)
			}
		}
	}
	attendance, err := c.readAttendance(ctx, w.Policies...)
	if len(attendance.unknown) > 0 {
		hidden = append(hidden, "the scheduler's Lease")
	}
	sight.Unattended, sight.Now = attendance.absent, c.clock.now()
	return w.Drains(nodes, sight), hidden, err
}

// readGuarded reads what the budgets of one namespace, or of all, are decided on.
func (c *client) readGuarded(ctx context.Context, namespace string, extra fields.Selector) (*forecast.World, error) {
	all := metav1.ListOptions{}
	stored, err := c.listPolicies(ctx, namespace)
	if err != nil {
		return nil, err
	}
	budgets, budgetsErr := c.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, all)
	sets, setsErr := c.AppsV1().StatefulSets(namespace).List(ctx, all)
	claims, claimsErr := c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, all)
	if err := cmp.Or(budgetsErr, setsErr, claimsErr); err != nil {
		return nil, err
	}
	w := &forecast.World{Policies: stored, Budgets: budgets.Items, StatefulSets: sets.Items, Claims: claims.Items}

	type query struct{ namespace, labels, fields string }
	queries := []query{{namespace: namespace, labels: v1alpha1.LabelPolicy}}
	if extra != nil {
		queries = append(queries, query{namespace: namespace, fields: extra.String()})
	}
	for _, policy := range stored {
		if d := policy.Spec.Disruption; d != nil {
			for _, check := range d.Checks {
				queries = append(queries, query{namespace: policy.Namespace, labels: check.String()})
			}
		}
	}
	for _, q := range queries {
		pods, err := c.CoreV1().Pods(q.namespace).List(ctx, metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields})
		if err != nil {
			return nil, err
		}
		w.Pods = append(w.Pods, pods.Items...)
	}
	byName := func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), byOrdinal(a.Name, b.Name))
	}
	slices.SortStableFunc(w.Pods, byName)
	w.Pods = slices.CompactFunc(w.Pods, func(a, b corev1.Pod) bool { return byName(a, b) == 0 })
	return w, nil
}

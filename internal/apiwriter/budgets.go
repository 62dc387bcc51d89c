package apiwriter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// ReadBudget reads the budget that has the name of a policy's from the API
// server. It returns nil if there is none.
func (w *Writer) ReadBudget(ctx context.Context, key index.Key) (*policyv1.PodDisruptionBudget, error) {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	pdb, err := w.client.PolicyV1().PodDisruptionBudgets(key.Namespace).Get(ctx, v1alpha1.BudgetPrefix+key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading the budget: %w", err)
	}
	w.index.ObserveBudget(pdb)
	return pdb, nil
}

// ReadWorkloads reads a policy's pods from the API server, and then the
// StatefulSets, so that no pod is of a later revision than its set.
func (w *Writer) ReadWorkloads(ctx context.Context, cached *index.Snapshot) (live index.Live, err error) {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	key := cached.Key
	pods, err := w.listPods(ctx, key.Namespace, v1alpha1.Selector{v1alpha1.LabelPolicy: v1alpha1.LabelValue(key.Name)})
	if err != nil {
		return live, fmt.Errorf("listing the members: %w", err)
	}
	live = index.Live{Pods: pods.Items, OnlySet: onlySet(cached.Plan.StatefulSets, pods.Items)}
	var options metav1.ListOptions
	if live.OnlySet != "" {
		options = metav1.SingleObject(metav1.ObjectMeta{Name: live.OnlySet})
	}
	sets, err := w.client.AppsV1().StatefulSets(key.Namespace).List(ctx, options)
	if err != nil {
		return live, fmt.Errorf("listing the StatefulSets: %w", err)
	}
	live.Sets = sets.Items
	return live, nil
}

// onlySet names a policy's one StatefulSet, or returns "" if it may have another. A namespace may have hundreds.
func onlySet(cached []*facts.StatefulSet, pods []corev1.Pod) string {
	if len(cached) != 1 {
		return ""
	}
	for i := range pods {
		workload, _ := facts.WorkloadOf(&pods[i])
		if _, stateful := workload.StatefulSet(); stateful && workload != cached[0].Workload {
			return ""
		}
	}
	return cached[0].Name
}

// ReadCheckPods reads the pods that any of some checks selects from the API server, in order of name.
func (w *Writer) ReadCheckPods(ctx context.Context, namespace string, checks []v1alpha1.Selector) ([]*facts.Pod, error) {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	byName := map[string]*facts.Pod{}
	for _, check := range checks {
		pods, err := w.listPods(ctx, namespace, check)
		if err != nil {
			return nil, fmt.Errorf("listing the pods of check %s: %w", check, err)
		}
		for i := range pods.Items {
			byName[pods.Items[i].Name] = facts.PodOf(&pods.Items[i], "")
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *facts.Pod) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// listPods leaves out finished pods, as the scheduler's informer does.
func (w *Writer) listPods(ctx context.Context, namespace string, selector v1alpha1.Selector) (*corev1.PodList, error) {
	return w.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: index.Unfinished})
}

// WriteBudget replaces a budget under its resourceVersion, or creates it if it
// has none. mayCommit is true if a write that failed may take effect all the same.
func (w *Writer) WriteBudget(ctx context.Context, next *policyv1.PodDisruptionBudget) (mayCommit bool, err error) {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	budgets := w.client.PolicyV1().PodDisruptionBudgets(next.Namespace)
	var written *policyv1.PodDisruptionBudget
	if next.ResourceVersion == "" {
		written, err = budgets.Create(ctx, next, metav1.CreateOptions{})
	} else {
		written, err = budgets.Update(ctx, next, metav1.UpdateOptions{})
	}
	switch {
	case apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return false, fmt.Errorf("%w: %w", index.ErrStale, err)
	case err != nil:
		return !isRefusal(err), err
	}
	w.index.ObserveBudget(written)
	if !equality.Semantic.DeepEqual(written.Spec, next.Spec) {
		return false, errors.New("an admission webhook or policy changes its spec, and must be made to skip it")
	}
	return false, nil
}

// isRefusal reports whether a request is known to have changed nothing.
func isRefusal(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.Status().Code < http.StatusInternalServerError
}

// DeleteBudget deletes this very budget, if it still exists.
func (w *Writer) DeleteBudget(ctx context.Context, pdb *policyv1.PodDisruptionBudget) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	err := w.client.PolicyV1().PodDisruptionBudgets(pdb.Namespace).Delete(ctx, pdb.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &pdb.UID, ResourceVersion: &pdb.ResourceVersion},
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the budget: %w", err)
	}
	return nil
}

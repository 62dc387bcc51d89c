package kubectl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// world is the nodes and volumes of a cluster, and one of its namespaces.
type world index.Objects

func (c *client) readWorld(ctx context.Context, namespace string) (*world, error) {
	all := metav1.ListOptions{}
	nodes, err := c.CoreV1().Nodes().List(ctx, all)
	if err != nil {
		return nil, err
	}
	// A plan is of most use before Bulkhead is installed.
	stored, err := c.listPolicies(ctx, namespace)
	if err != nil && !errors.Is(err, errNotInstalled) {
		return nil, err
	}
	sets, setsErr := c.AppsV1().StatefulSets(namespace).List(ctx, all)
	pods, podsErr := c.CoreV1().Pods(namespace).List(ctx, all)
	claims, claimsErr := c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, all)
	// Last, so that every claim's volume is among them.
	volumes, volumesErr := c.CoreV1().PersistentVolumes().List(ctx, all)
	if err := errors.Join(setsErr, podsErr, claimsErr, volumesErr); err != nil {
		return nil, err
	}
	w := &world{
		Policies: stored, Nodes: nodes.Items, Volumes: volumes.Items, StatefulSets: sets.Items, Pods: pods.Items, Claims: claims.Items,
	}
	return w, c.readDiskSupply(ctx, w)
}

// schedulers returns the names that Bulkhead runs as, if any policy that the
// user can see has been reported on.
func (c *client) schedulers(ctx context.Context, w *world) (health.Schedulers, error) {
	namesIn := func(stored []*policies.Stored) health.Schedulers {
		for _, policy := range stored {
			if len(policy.Status.SchedulerNames) > 0 {
				return policy.Status.SchedulerNames
			}
		}
		return nil
	}
	if names := namesIn(w.Policies); names != nil {
		return names, nil
	}
	stored, err := c.listPolicies(ctx, metav1.NamespaceAll)
	if errors.Is(err, errNotInstalled) {
		return nil, nil
	}
	return namesIn(stored), unlessForbidden(err)
}

// apply adds StatefulSets, in place of the live ones of the same names.
func (w *world) apply(sets []appsv1.StatefulSet) {
	for _, set := range sets {
		// No pod has this revision, so none vouches for what admission does to the template.
		set.Status = appsv1.StatefulSetStatus{UpdateRevision: "(proposed)"}
		if live := named(w.StatefulSets, set.Name); live != nil {
			if was, is := &live.Spec.Template, &set.Spec.Template; was.Labels[v1alpha1.LabelPolicy] == is.Labels[v1alpha1.LabelPolicy] &&
				cmp.Or(was.Spec.SchedulerName, corev1.DefaultSchedulerName) == cmp.Or(is.Spec.SchedulerName, corev1.DefaultSchedulerName) {
				set.Status = live.Status
			}
			*live = set
		} else {
			w.StatefulSets = append(w.StatefulSets, set)
		}
	}
}

// adopt has some StatefulSets name a policy.
func (w *world) adopt(sets []string, policy string) error {
	for _, name := range sets {
		set := named(w.StatefulSets, name)
		if set == nil {
			return fmt.Errorf("--adopt: there is no StatefulSet %q in the policy's namespace", name)
		}
		metav1.SetMetaDataLabel(&set.Spec.Template.ObjectMeta, v1alpha1.LabelPolicy, policy)
	}
	return nil
}

// load returns the scheduler's index of the world.
func (w *world) load() *index.Index {
	x := index.New(clock.RealClock{})
	x.Load(index.Objects(*w))
	return x
}

// input returns the facts that the scheduler would have if the policy were
// stored, and the pods of its workloads had been given its label.
func (w *world) input(policy *v1alpha1.IsolationPolicy) placement.Input {
	joining := map[facts.Workload]bool{policies.DefaultFor(policy): true}
	for i := range w.StatefulSets {
		if set := &w.StatefulSets[i]; set.Spec.Template.Labels[v1alpha1.LabelPolicy] == policy.Name {
			joining[facts.StatefulSetWorkload(set.Name)] = true
		}
	}
	next := *w
	next.Policies, next.Pods = []*policies.Stored{{IsolationPolicy: policy}}, slices.Clone(w.Pods)
	for i := range next.Pods {
		pod := &next.Pods[i]
		if _, family := facts.WorkloadOf(pod); joining[family] && pod.Labels[v1alpha1.LabelPolicy] == "" {
			pod.ObjectMeta = *pod.ObjectMeta.DeepCopy()
			metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.LabelPolicy, policy.Name)
		}
	}
	// Only a policy that is missing or unreadable has no input.
	in, _ := next.load().Input(index.Key{Namespace: policy.Namespace, Name: policy.Name})
	return in
}

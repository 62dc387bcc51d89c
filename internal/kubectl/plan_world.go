package kubectl

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// world is the nodes and volumes of a cluster, and one of its namespaces.
type world struct {
	nodes    []corev1.Node
	volumes  []corev1.PersistentVolume
	policies []v1alpha1.IsolationPolicy
	sets     []appsv1.StatefulSet
	pods     []corev1.Pod
	claims   []corev1.PersistentVolumeClaim
}

func (c *client) readWorld(ctx context.Context, namespace string) (*world, error) {
	all := metav1.ListOptions{}
	nodes, err := c.CoreV1().Nodes().List(ctx, all)
	if err != nil {
		return nil, err
	}
	// A plan is of most use before Bulkhead is installed.
	policies, err := c.policies(ctx, namespace)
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
	return &world{nodes.Items, volumes.Items, policies, sets.Items, pods.Items, claims.Items}, nil
}

// apply adds StatefulSets, in place of the live ones of the same names.
func (w *world) apply(sets []appsv1.StatefulSet) {
	for _, set := range sets {
		if live := named(w.sets, set.Name); live != nil {
			*live = set
		} else {
			w.sets = append(w.sets, set)
		}
	}
}

// adopt has some StatefulSets name a policy.
func (w *world) adopt(sets []string, policy string) error {
	for _, name := range sets {
		set := named(w.sets, name)
		if set == nil {
			return fmt.Errorf("--adopt: there is no StatefulSet %q in the policy's namespace", name)
		}
		metav1.SetMetaDataLabel(&set.Spec.Template.ObjectMeta, v1alpha1.LabelPolicy, policy)
	}
	return nil
}

// input gathers a policy's facts. A running pod counts as a member once its
// StatefulSet names the policy.
func (w *world) input(policy *v1alpha1.IsolationPolicy) placement.Input {
	nodes := make([]*corev1.Node, len(w.nodes))
	for i := range w.nodes {
		nodes[i] = &w.nodes[i]
	}
	in := placement.Input{
		Layout: placement.NewLayout(policy, placement.NewNodes(nodes)), Roster: policy.Status.Members,
		Claims: map[string]*placement.Claim{}, Volumes: map[string]*placement.Volume{},
	}
	joining := map[placement.Workload]bool{owningWorkload(policy): true}
	for i := range w.sets {
		set := placement.StatefulSetOf(&w.sets[i])
		in.StatefulSets = append(in.StatefulSets, set)
		if set.Policy == policy.Name {
			joining[placement.StatefulSetWorkload(set.Name)] = true
		}
	}
	for i := range w.pods {
		if pod := &w.pods[i]; !finished(pod) {
			member := pod.Labels[v1alpha1.LabelPolicy]
			if _, family := placement.WorkloadOf(pod); member == "" && joining[family] {
				member = policy.Name
			}
			in.Pods = append(in.Pods, placement.PodOf(pod, member))
		}
	}
	for i := range w.claims {
		claim := placement.ClaimOf(&w.claims[i])
		in.Claims[claim.Name] = claim
		if claim.Record.Policy == policy.Name {
			in.Recorded = append(in.Recorded, claim)
		}
	}
	for i := range w.volumes {
		in.Volumes[w.volumes[i].Name] = placement.VolumeOf(&w.volumes[i])
	}
	return in
}

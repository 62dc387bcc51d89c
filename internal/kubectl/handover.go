package kubectl

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

const handOverInterval = 500 * time.Millisecond

// prospect is what will become of a seed on a node in maintenance.
type prospect struct {
	// stays is true if waiting will not take the mark away.
	stays bool
	text  string
}

// awaitHandOver prints each change in the node's seeds, until those that can
// hand over have.
func (c *client) awaitHandOver(ctx context.Context, out io.Writer, node string, timeout time.Duration) error {
	// Not a deadline, which the rate limiter would foresee and report in its own words.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(timeout, cancel).Stop()

	var seeds map[string]prospect
	err := wait.PollUntilContextCancel(ctx, handOverInterval, true, func(ctx context.Context) (bool, error) {
		now, err := c.seedsOn(ctx, node)
		if err != nil {
			return false, err
		}
		for _, name := range slices.Sorted(maps.Keys(seeds)) {
			if _, still := now[name]; !still {
				fmt.Fprintf(out, "%s is no longer a seed\n", name)
			}
		}
		done := true
		for _, name := range slices.Sorted(maps.Keys(now)) {
			if now[name] != seeds[name] {
				fmt.Fprintln(out, name, safe(now[name].text))
			}
			done = done && now[name].stays
		}
		seeds = now
		return done, nil
	})
	switch {
	case err != nil && ctx.Err() != nil && seeds == nil:
		return fmt.Errorf("timed out reading the seeds on node/%s, which keeps its labels", node)
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("timed out with %s on node/%s, which keeps its labels: is the scheduler running?", count(len(seeds), "seed"), node)
	case err != nil:
		return err
	case len(seeds) > 0:
		fmt.Fprintf(out, "node/%s keeps %s\n", node, count(len(seeds), "seed"))
		return exitNoSuccessor
	}
	fmt.Fprintf(out, "node/%s has no seeds\n", node)
	return nil
}

// seedsOn returns the prospects of a node's seeds, by namespace/name.
func (c *client) seedsOn(ctx context.Context, node string) (map[string]prospect, error) {
	pods, err := c.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		LabelSelector: v1alpha1.LabelPolicy + "," + v1alpha1.LabelSeed + "=true",
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String(),
	})
	if err != nil {
		return nil, err
	}
	seeds := map[string]prospect{}
	for i := range pods.Items {
		seed := &pods.Items[i]
		if finished(seed) {
			continue
		}
		g, err := c.readGroup(ctx, seed)
		if err != nil {
			return nil, err
		}
		// The later read may show that the mark has gone meanwhile.
		if current := named(g.pods, seed.Name); current != nil && current.Labels[v1alpha1.LabelSeed] == "true" {
			seeds[seed.Namespace+"/"+seed.Name] = g.prospectOf(current)
		}
	}
	return seeds, nil
}

// seedGroup is a group's pods, with the policy if it exists and the nodes that do.
type seedGroup struct {
	policy *v1alpha1.IsolationPolicy
	pods   []corev1.Pod
	nodes  []corev1.Node
}

func (c *client) readGroup(ctx context.Context, seed *corev1.Pod) (*seedGroup, error) {
	policies, err := c.policies(ctx, seed.Namespace)
	if err != nil {
		return nil, err
	}
	peers := labels.Set{v1alpha1.LabelPolicy: seed.Labels[v1alpha1.LabelPolicy], v1alpha1.LabelGroup: seed.Labels[v1alpha1.LabelGroup]}
	pods, err := c.CoreV1().Pods(seed.Namespace).List(ctx, metav1.ListOptions{LabelSelector: peers.String()})
	if err != nil {
		return nil, err
	}
	g := &seedGroup{policy: named(policies, peers[v1alpha1.LabelPolicy]), pods: pods.Items}
	for i := range g.pods {
		name := g.pods[i].Spec.NodeName
		if name == "" || named(g.nodes, name) != nil {
			continue
		}
		// Unlike a get, this is no error for a node that is gone.
		found, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
		if err != nil {
			return nil, err
		}
		g.nodes = append(g.nodes, found.Items...)
	}
	return g, nil
}

func (g *seedGroup) prospectOf(seed *corev1.Pod) prospect {
	policy, group := seed.Labels[v1alpha1.LabelPolicy], seed.Labels[v1alpha1.LabelGroup]
	switch {
	case g.policy == nil:
		return prospect{true, fmt.Sprintf("stays a seed: its policy %q does not exist", policy)}
	case g.policy.Spec.Seeds == nil:
		return prospect{false, fmt.Sprintf("is losing its mark: policy %q has no seeds", policy)}
	case g.always(seed):
		return prospect{true, fmt.Sprintf("stays a seed: policy %q names it in seeds.always", policy)}
	case g.inService(seed):
		return prospect{true, fmt.Sprintf("stays a seed: policy %q does not list the node's labels in maintenanceLabels", policy)}
	}
	var marked int32
	var successor bool
	for i := range g.pods {
		switch pod := placement.PodOf(&g.pods[i], policy); {
		case !pod.Bound() || finished(pod.Pod) || g.always(pod.Pod):
		case pod.Seed():
			marked++
		case pod.Ready && !pod.Terminating() && g.inService(pod.Pod):
			successor = true
		}
	}
	// The successor is marked first, so a surplus is a hand-over under way.
	if successor || marked > g.policy.Spec.Seeds.PerGroup {
		return prospect{false, fmt.Sprintf("is handing over in group %q", group)}
	}
	return prospect{true, fmt.Sprintf("has no successor: group %q has no other Ready member outside maintenance that could become a seed", group)}
}

func (g *seedGroup) always(pod *corev1.Pod) bool {
	return slices.Contains(g.policy.Spec.Seeds.Always, v1alpha1.PodName(pod.Name))
}

func (g *seedGroup) inService(pod *corev1.Pod) bool {
	node := named(g.nodes, pod.Spec.NodeName)
	return node != nil && placement.Maintenance(node, g.policy.Spec.MaintenanceLabels) == ""
}

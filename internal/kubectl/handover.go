package kubectl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// handOver follows the seeds of some nodes that are in maintenance.
type handOver struct {
	*client
	out   io.Writer
	nodes []string
	// allowKept accepts a seed that stays, if another can stand in for it.
	allowKept bool

	// seeds is what was last read, by namespace/name, or nil.
	seeds map[string]forecast.Prospect
}

// await prints each change in the seeds, until those that can hand over have.
func (h *handOver) await(ctx context.Context, timeout time.Duration) error {
	switch err := poll(ctx, timeout, h.follow); {
	case errors.Is(err, errTimedOut) && h.seeds == nil:
		return fmt.Errorf("timed out reading the seeds on %s; the labels stay", describeNodes(h.nodes))
	case errors.Is(err, errTimedOut):
		return fmt.Errorf("timed out with %s on %s; the labels stay. Is the scheduler running?",
			count(len(h.seeds), "seed"), describeNodes(h.nodes))
	case err != nil:
		return err
	}
	var refusal error
	kept := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(h.seeds)) {
		seed := h.seeds[name]
		kept[seed.Node]++
		if h.allowKept && !seed.Covered {
			fmt.Fprintf(h.out, "%s is needed: its policy has no Ready seed on a node that is in service\n", name)
		}
		if !h.allowKept || !seed.Covered {
			refusal = exitNoSuccessor
		}
	}
	for _, node := range h.nodes {
		if kept[node] > 0 {
			fmt.Fprintf(h.out, "node/%s keeps %s\n", node, count(kept[node], "seed"))
		} else {
			fmt.Fprintf(h.out, "node/%s has no seeds\n", node)
		}
	}
	return refusal
}

func (h *handOver) follow(ctx context.Context) (done bool, err error) {
	now, err := h.seedsOn(ctx, sets.New(h.nodes...))
	if err != nil {
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(h.seeds)) {
		if _, still := now[name]; !still {
			fmt.Fprintf(h.out, "%s is no longer a seed\n", name)
		}
	}
	done = true
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name].Text != h.seeds[name].Text {
			fmt.Fprintln(h.out, name, safe(now[name].Text))
		}
		done = done && now[name].Stays
	}
	h.seeds = now
	return done, nil
}

// seedsOn returns the prospects of some nodes' seeds, by namespace/name.
func (c *client) seedsOn(ctx context.Context, names sets.Set[string]) (map[string]forecast.Prospect, error) {
	pods, err := c.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		LabelSelector: v1alpha1.LabelPolicy + "," + v1alpha1.LabelSeed + "=true",
	})
	if err != nil {
		return nil, err
	}
	namespaces, seeds := sets.New[string](), map[string]forecast.Prospect{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; names.Has(pod.Spec.NodeName) {
			namespaces.Insert(pod.Namespace)
		}
	}
	if len(namespaces) == 0 {
		return seeds, nil
	}
	nodes, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for namespace := range namespaces {
		prospects, err := c.prospectsIn(ctx, namespace, nodes.Items, names)
		if err != nil {
			return nil, err
		}
		maps.Copy(seeds, prospects)
	}
	return seeds, nil
}

func (c *client) prospectsIn(ctx context.Context, namespace string, nodes []corev1.Node, on sets.Set[string]) (map[string]forecast.Prospect, error) {
	stored, err := c.listPolicies(ctx, namespace)
	if err != nil {
		return nil, err
	}
	pods, err := c.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelPolicy})
	if err != nil {
		return nil, err
	}
	w := &forecast.World{Policies: stored, Nodes: nodes, Pods: pods.Items}
	claims, err := c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		w.Claims = claims.Items
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	return w.Prospects(on, apierrors.IsForbidden(err)), nil
}

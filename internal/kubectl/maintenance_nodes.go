package kubectl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// annotationMaintenanceFor names, as namespace/policy/group, the group for
// which a node was put in maintenance. After a drain nothing else would.
const annotationMaintenanceFor = "bulkhead.dev/maintenance-for"

// nodeChoice is the nodes that a command line names, in one of three ways.
type nodeChoice struct {
	// args are nodes or, beside group, one policy.
	args            []string
	selector, group string
}

func (n nodeChoice) check() error {
	switch {
	case n.group != "" && (len(n.args) != 1 || n.selector != ""):
		return errors.New("--group needs the name of one policy, and no --selector")
	case n.selector != "" && len(n.args) > 0:
		return errors.New("nodes cannot be named beside --selector")
	case n.selector == "" && len(n.args) == 0:
		return errors.New("name some nodes, or use --selector, or POLICY --group GROUP")
	}
	selector, err := labels.Parse(n.selector)
	switch {
	case err != nil:
		return fmt.Errorf("--selector: %w", err)
	case n.selector != "" && selector.Empty():
		return errors.New("--selector is blank, and would match every node")
	}
	return nil
}

// purpose returns the value of annotationMaintenanceFor, or "" without a group.
func (n nodeChoice) purpose(namespace string) string {
	if n.group == "" {
		return ""
	}
	return namespace + "/" + n.args[0] + "/" + n.group
}

// listed returns the nodes that are named or selected.
func (n nodeChoice) listed(ctx context.Context, c *client) ([]string, error) {
	if n.selector == "" {
		return sets.List(sets.New(n.args...)), nil
	}
	list, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: n.selector})
	if err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("no node matches %q", n.selector)
	}
	return names(list.Items), nil
}

// toBegin returns the nodes that begin labels. A group's are those that its
// members run on, because a group may well cover every node.
func (n nodeChoice) toBegin(ctx context.Context, c *client) ([]string, error) {
	if n.group == "" {
		return n.listed(ctx, c)
	}
	begun, err := n.toEnd(ctx, c)
	if err != nil {
		return nil, err
	}
	pods, err := c.CoreV1().Pods(c.namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.Set{v1alpha1.LabelPolicy: n.args[0], v1alpha1.LabelGroup: n.group}.String(),
	})
	if err != nil {
		return nil, err
	}
	nodes := sets.New(begun...)
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Spec.NodeName != "" && !index.Finished(pod) {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("no member of group %q has a node", n.group)
	}
	return sets.List(nodes), nil
}

// toEnd returns the nodes that end labels. A group's are those that begin labelled for it.
func (n nodeChoice) toEnd(ctx context.Context, c *client) ([]string, error) {
	if n.group == "" {
		return n.listed(ctx, c)
	}
	list, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var nodes []string
	for i := range list.Items {
		if node := &list.Items[i]; node.Annotations[annotationMaintenanceFor] == n.purpose(c.namespace) {
			nodes = append(nodes, node.Name)
		}
	}
	if len(nodes) > 0 {
		// The policy may have gone meanwhile.
		return nodes, nil
	}
	return nil, n.checkGroup(ctx, c)
}

func (n nodeChoice) checkGroup(ctx context.Context, c *client) error {
	policy, err := c.getPolicy(ctx, n.args[0])
	if err != nil {
		return err
	}
	var groups []string
	for _, g := range policy.Status.Groups {
		groups = append(groups, g.Name)
	}
	if !slices.Contains(groups, n.group) {
		return fmt.Errorf("policy %q has no group %q; its status lists [%s]", policy.Name, n.group, facts.List(groups))
	}
	return nil
}

func describeNodes(nodes []string) string {
	return "node/" + strings.ReplaceAll(facts.List(nodes), ", ", ", node/")
}

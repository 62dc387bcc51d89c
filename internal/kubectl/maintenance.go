package kubectl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// The flags have kured's names, so that one setting serves both.
const (
	preFlag  = "pre-reboot-node-labels"
	postFlag = "post-reboot-node-labels"
)

type maintenanceCommand struct {
	flags     *genericclioptions.ConfigFlags
	nodes     nodeChoice
	pre, post map[string]string
	wait      bool
	allowKept bool
	timeout   time.Duration
}

func newMaintenance(flags *genericclioptions.ConfigFlags) *cobra.Command {
	m := &maintenanceCommand{flags: flags}
	const nodes = " (NODE... | -l SELECTOR | POLICY --group GROUP)"
	begin := &cobra.Command{
		Use:   "begin" + nodes,
		Short: "Have nodes take no member, and their seeds hand over",
		Long: `Have nodes take no member, and their seeds hand over. It evicts nothing.
It warns first if a drain of all the nodes together could not end.

With --wait, the exit status is 2 if a seed stays because it has no successor.
A group of one has none, so add --allow-kept-seeds to go on in spite of that.`,
		Example: `  kubectl bulkhead maintenance begin n1 --wait --allow-kept-seeds && kubectl drain n1 --ignore-daemonsets
  kubectl bulkhead maintenance begin db --group rack1`,
		ValidArgsFunction: m.completeArgs,
		RunE:              m.begin,
	}
	begin.Flags().BoolVar(&m.wait, "wait", false, "Wait until the nodes' seeds have handed over")
	begin.Flags().BoolVar(&m.allowKept, "allow-kept-seeds", false,
		"With --wait, accept a seed that stays, if its policy has a Ready seed on a node that is in service")
	begin.Flags().DurationVar(&m.timeout, "timeout", 2*time.Minute, "How long --wait waits")
	end := &cobra.Command{
		Use:               "end" + nodes,
		Short:             "Let nodes take members again",
		ValidArgsFunction: m.completeArgs,
		RunE:              m.end,
	}
	cmd := newParent("maintenance begin|end", "Put nodes in maintenance, or take them out",
		"use `maintenance begin NODE` or `maintenance end NODE`")
	cmd.PersistentFlags().StringToStringVar(&m.pre, preFlag, map[string]string{v1alpha1.LabelMaintenance: "true"},
		"The labels that begin sets; policies must list any other in maintenanceLabels")
	cmd.PersistentFlags().StringToStringVar(&m.post, postFlag, map[string]string{v1alpha1.LabelMaintenance: "false"},
		"The labels that end sets, with the same keys")
	cmd.PersistentFlags().StringVarP(&m.nodes.selector, "selector", "l", "", "Take the nodes that have these labels")
	cmd.PersistentFlags().StringVar(&m.nodes.group, "group", "", "Take the nodes that this group of the named policy runs on")
	cmd.AddCommand(begin, end)
	return cmd
}

func (m *maintenanceCommand) completeArgs(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if m.nodes.group != "" {
		return complete(m.flags, (*client).policyNames)(cmd, args, typed)
	}
	return complete(m.flags, (*client).nodeNames)(cmd, args, typed)
}

func (m *maintenanceCommand) connect(args []string) (*client, error) {
	m.nodes.args = args
	if err := errors.Join(m.nodes.check(), checkLabels(m.pre, m.post)); err != nil {
		return nil, err
	}
	return connect(m.flags)
}

func (m *maintenanceCommand) begin(cmd *cobra.Command, args []string) error {
	switch {
	case m.timeout <= 0:
		return errors.New("--timeout must be positive")
	case m.allowKept && !m.wait:
		return errors.New("--allow-kept-seeds needs --wait")
	}
	c, err := m.connect(args)
	if err != nil {
		return err
	}
	nodes, err := m.nodes.toBegin(cmd.Context(), c)
	if err != nil {
		return err
	}
	c.warnOfObstacles(cmd, nodes)
	patch := nodePatch{Labels: m.pre}
	if purpose := m.nodes.purpose(c.namespace); purpose != "" {
		patch.Annotations = map[string]*string{annotationMaintenanceFor: &purpose}
	}
	if _, err := c.labelNodes(cmd, nodes, patch); err != nil || !m.wait {
		return err
	}
	h := &handOver{client: c, out: cmd.OutOrStdout(), nodes: nodes, allowKept: m.allowKept}
	return h.await(cmd.Context(), m.timeout)
}

// warnOfObstacles stops nothing. The nodes may well be drained one after another, or not at all.
func (c *client) warnOfObstacles(cmd *cobra.Command, nodes []string) {
	drains, hidden, err := c.readDrains(cmd.Context(), nodes, nil)
	if err != nil {
		cmd.PrintErrf("warning: cannot tell whether a drain would end: %s\n", safe(err.Error()))
		return
	}
	obstacles := drains.Obstacles()
	for _, obstacle := range obstacles {
		cmd.PrintErrf("warning: a drain of %s would not end: %s\n", describeNodes(nodes), safe(obstacle))
	}
	if len(obstacles) > 0 && len(nodes) > 1 {
		cmd.PrintErrln("warning: if that is for lack of other nodes, take one at a time, and end its maintenance before you drain the next")
	}
	if len(hidden) > 0 {
		cmd.PrintErrf("warning: cannot tell whether a drain would end, because you cannot see %s\n", facts.List(hidden))
	}
}

func (m *maintenanceCommand) end(cmd *cobra.Command, args []string) error {
	c, err := m.connect(args)
	if err != nil {
		return err
	}
	names, err := m.nodes.toEnd(cmd.Context(), c)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		cmd.PrintErrf("No node was put in maintenance for group %q.\n", m.nodes.group)
	}
	nodes, err := c.labelNodes(cmd, names, nodePatch{Labels: m.post, Annotations: map[string]*string{annotationMaintenanceFor: nil}})
	for _, node := range nodes {
		if cause := facts.Maintenance(node, nil); cause != "" {
			cmd.PrintErrf("warning: node/%s is still in maintenance (%s)\n", node.Name, cause)
		}
	}
	return err
}

// nodePatch is the metadata of a merge patch. A nil annotation is removed.
type nodePatch struct {
	Labels      map[string]string  `json:"labels"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// labelNodes returns the nodes that it patched. It tries several in a dry run
// first, so that one mistyped name leaves them all as they were.
func (c *client) labelNodes(cmd *cobra.Command, names []string, patch nodePatch) (nodes []*corev1.Node, err error) {
	for i := 0; len(names) > 1 && i < len(names); i++ {
		if _, err := c.patchNode(cmd.Context(), names[i], patch, metav1.DryRunAll); err != nil {
			return nil, fmt.Errorf("no node was labelled: %w", err)
		}
	}
	for _, name := range names {
		node, err := c.patchNode(cmd.Context(), name, patch)
		if err != nil {
			return nodes, err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "node/%s labelled %s\n", node.Name, labels.Set(patch.Labels))
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (c *client) patchNode(ctx context.Context, name string, patch nodePatch, dryRun ...string) (*corev1.Node, error) {
	body, err := json.Marshal(map[string]nodePatch{"metadata": patch})
	if err != nil {
		return nil, err
	}
	return c.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{DryRun: dryRun})
}

// checkLabels refuses a pair of which the second would not undo the first.
func checkLabels(pre, post map[string]string) error {
	preKeys, postKeys := slices.Sorted(maps.Keys(pre)), slices.Sorted(maps.Keys(post))
	if !slices.Equal(preKeys, postKeys) {
		return fmt.Errorf("--%s has the keys %v and --%s has %v: give both the same keys, so that end undoes begin", preFlag, preKeys, postFlag, postKeys)
	}
	if maps.Equal(pre, post) {
		return fmt.Errorf("--%s and --%s are the same, so end would not undo begin", preFlag, postFlag)
	}
	return append(
		metavalidation.ValidateLabels(pre, field.NewPath("--"+preFlag)),
		metavalidation.ValidateLabels(post, field.NewPath("--"+postFlag))...,
	).ToAggregate()
}

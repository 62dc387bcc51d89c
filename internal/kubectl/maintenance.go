package kubectl

import (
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

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// The flags have kured's names, so that one setting serves both.
const (
	preFlag  = "pre-reboot-node-labels"
	postFlag = "post-reboot-node-labels"
)

type maintenanceCommand struct {
	flags     *genericclioptions.ConfigFlags
	pre, post map[string]string
	wait      bool
	timeout   time.Duration
}

func newMaintenance(flags *genericclioptions.ConfigFlags) *cobra.Command {
	m := &maintenanceCommand{flags: flags}
	begin := &cobra.Command{
		Use:   "begin NODE",
		Short: "Have a node take no member, and its seeds hand over",
		Long: `Have a node take no member, and its seeds hand over. It evicts nothing.

With --wait, the exit status is 2 if a seed stays because it has no successor.`,
		Example:           `  kubectl bulkhead maintenance begin n1 --wait && kubectl drain n1 --ignore-daemonsets`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: complete(flags, (*client).nodeNames),
		RunE:              m.begin,
	}
	begin.Flags().BoolVar(&m.wait, "wait", false, "Wait until the node's seeds have handed over")
	begin.Flags().DurationVar(&m.timeout, "timeout", 2*time.Minute, "How long --wait waits")
	end := &cobra.Command{
		Use:               "end NODE",
		Short:             "Let a node take members again",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: complete(flags, (*client).nodeNames),
		RunE:              m.end,
	}
	cmd := &cobra.Command{
		Use:   "maintenance begin|end NODE",
		Short: "Put a node in maintenance, or take it out",
		// Without these, a misspelt subcommand would print help and succeed.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("use `maintenance begin NODE` or `maintenance end NODE`")
		},
	}
	cmd.PersistentFlags().StringToStringVar(&m.pre, preFlag, map[string]string{v1alpha1.LabelMaintenance: "true"},
		"The labels that begin sets; policies must list any other in maintenanceLabels")
	cmd.PersistentFlags().StringToStringVar(&m.post, postFlag, map[string]string{v1alpha1.LabelMaintenance: "false"},
		"The labels that end sets, with the same keys")
	cmd.AddCommand(begin, end)
	return cmd
}

func (m *maintenanceCommand) begin(cmd *cobra.Command, args []string) error {
	if m.timeout <= 0 {
		return errors.New("--timeout must be positive")
	}
	c, node, err := m.label(cmd, args[0], m.pre)
	if err != nil || !m.wait {
		return err
	}
	return c.awaitHandOver(cmd.Context(), cmd.OutOrStdout(), node.Name, m.timeout)
}

func (m *maintenanceCommand) end(cmd *cobra.Command, args []string) error {
	_, node, err := m.label(cmd, args[0], m.post)
	if err != nil {
		return err
	}
	if cause := placement.Maintenance(node, nil); cause != "" {
		cmd.PrintErrf("warning: node/%s is still in maintenance (%s)\n", node.Name, cause)
	}
	return nil
}

func (m *maintenanceCommand) label(cmd *cobra.Command, name string, set map[string]string) (*client, *corev1.Node, error) {
	if err := checkLabels(m.pre, m.post); err != nil {
		return nil, nil, err
	}
	c, err := connect(m.flags)
	if err != nil {
		return nil, nil, err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: set}})
	if err != nil {
		return nil, nil, err
	}
	node, err := c.CoreV1().Nodes().Patch(cmd.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return nil, nil, err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "node/%s labelled %s\n", node.Name, labels.Set(set))
	return c, node, nil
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

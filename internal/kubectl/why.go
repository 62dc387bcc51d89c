package kubectl

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/forecast"
)

type whyCommand struct {
	flags  *genericclioptions.ConfigFlags
	output format
}

func newWhy(flags *genericclioptions.ConfigFlags) *cobra.Command {
	w := &whyCommand{flags: flags}
	cmd := &cobra.Command{
		Use:   "why NODE",
		Short: "Say what a node's drain waits for, and the way out",
		Long: `Say what a node's drain waits for, back to the root cause, and the way out.

A node that is not cordoned is judged as if it were. It writes nothing, and reads
every namespace if you may. The exit status is 2 while the node is blocked.`,
		Example: `  kubectl bulkhead why n1
  kubectl bulkhead why n1 -o json | jq -r '.waysOut[]'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: complete(flags, (*client).nodeNames),
		RunE:              w.run,
	}
	w.output.addFlag(cmd)
	return cmd
}

func (w *whyCommand) run(cmd *cobra.Command, args []string) error {
	node, out := strings.TrimPrefix(args[0], "node/"), cmd.OutOrStdout()
	c, err := connect(w.flags)
	if err != nil {
		return err
	}
	drains, hidden, err := c.readDrains(cmd.Context(), []string{node}, fields.OneTermEqualSelector("spec.nodeName", node))
	if err != nil {
		return err
	}
	diagnosis := drains.Why(node)
	diagnosis.Hidden = hidden
	text, err := render(w.output, printers.AllowsColorOutput(out), (*whyReport)(diagnosis))
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	if err == nil && diagnosis.Blocked {
		return exitBlocked
	}
	return err
}

// whyReport is a diagnosis as `why` shows it.
type whyReport forecast.Diagnosis

func (r *whyReport) write(p *page) {
	switch {
	case r.Blocked:
		p.coloured(red, "node/%s is blocked", r.Node)
	case len(r.Pods) == 0:
		p.coloured(green, "node/%s is not blocked, and has no member", r.Node)
	default:
		p.coloured(green, "node/%s is not blocked", r.Node)
	}
	if len(r.Pods) > 0 {
		p.line("")
		writeCauses(p, r.Pods, "")
	}
	if r.Blocked && len(r.WaysOut) == 0 {
		p.section("Way out", []string{"Wait. Nothing that is shown needs a person yet."})
	}
	p.section("Way out", r.WaysOut)
	if len(r.Hidden) > 0 {
		p.line("")
		p.line("A cause may be missing, because you cannot see %s.", facts.List(r.Hidden))
	}
}

// writeCauses writes a tree, in which pods of one policy that wait alike share a line.
func writeCauses(p *page, causes []*forecast.Cause, indent string) {
	for len(causes) > 0 {
		first := causes[0]
		var names []string
		var behind []*forecast.Cause
		causes = slices.DeleteFunc(slices.Clone(causes), func(c *forecast.Cause) bool {
			alike := c.Namespace == first.Namespace && c.Policy == first.Policy && c.Group == first.Group && c.Message == first.Message
			if alike {
				names, behind = append(names, c.Name), append(behind, c.WaitsFor...)
			}
			return alike
		})
		var of string
		if first.Policy != "" {
			of = fmt.Sprintf(" (policy %s, group %s)", first.Policy, first.Group)
		}
		p.line("%s%s/%s%s: %s", indent, first.Namespace, facts.List(names), of, first.Message)
		writeCauses(p, behind, indent+"  ")
	}
}

package kubectl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/validation"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

type planCommand struct {
	flags  *genericclioptions.ConfigFlags
	output format
	files  []string
	adopt  []string
}

func newPlan(flags *genericclioptions.ConfigFlags) *cobra.Command {
	p := &planCommand{flags: flags}
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Try policies and StatefulSets against the live cluster, and write nothing",
		Long: `Try policies and StatefulSets against the live cluster, and write nothing.

It shows which group each member would be in, who would wait, and who would be
stranded: left with a group or data, and no node to return to. It weighs labels,
taints, volumes, isolation and the pods' own required anti-affinity, but not CPU,
memory, pod affinity or topology spread.

Exit status: 0 if every member has a place, 2 if one would be stranded, 3 if only
new ones would wait, and 1 on an error.`,
		Example: `  kubectl bulkhead plan -f cassandra.yaml
  kubectl bulkhead plan -f policy.yaml --adopt cassandra`,
		Args: cobra.NoArgs,
		RunE: p.run,
	}
	p.output.addFlag(cmd)
	cmd.Flags().StringSliceVarP(&p.files, "filename", "f", nil, "A file or directory of manifests, or - for standard input")
	cmd.Flags().StringSliceVar(&p.adopt, "adopt", nil, "Plan as if this live StatefulSet named the file's policy")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("adopt", complete(flags, (*client).statefulSetNames)))
	return cmd
}

func (p *planCommand) run(cmd *cobra.Command, _ []string) error {
	c, err := connect(p.flags)
	if err != nil {
		return err
	}
	proposals, err := readProposals(p.files, c.namespace, c.namespaceGiven)
	if err != nil {
		return err
	}
	if len(p.adopt) > 0 && (len(proposals) != 1 || len(proposals[0].policies) != 1) {
		return errors.New("--adopt needs files that hold one policy and one namespace")
	}
	reports, err := p.plan(cmd.Context(), c, proposals)
	if err != nil {
		return err
	}
	if len(reports) == 0 {
		return fmt.Errorf("the files hold no %s, and no StatefulSet whose template has the label %s", v1alpha1.Kind, v1alpha1.LabelPolicy)
	}
	if err := showReports(&screen{out: cmd.OutOrStdout(), format: p.output}, reports); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(reports, func(r *planReport) bool { return r.count(forecast.Stranded) > 0 }):
		return exitStranded
	case slices.ContainsFunc(reports, func(r *planReport) bool { return r.count(forecast.Waits) > 0 }):
		return exitWaiting
	}
	return nil
}

func (p *planCommand) plan(ctx context.Context, c *client, proposals []*proposal) (reports []*planReport, err error) {
	validator, err := validation.New()
	if err != nil {
		return nil, err
	}
	mutating, err := c.hasMutatingPolicy(ctx)
	if err != nil {
		return nil, err
	}
	for _, proposal := range proposals {
		w, err := c.readWorld(ctx, proposal.namespace)
		if err != nil {
			return nil, err
		}
		schedulers, err := c.schedulers(ctx, w)
		if err != nil {
			return nil, err
		}
		w.Apply(proposal.sets)
		w.ApplyBudgets(proposal.budgets)
		for name := range proposal.policies {
			if err := w.Adopt(p.adopt, name); err != nil {
				return nil, err
			}
		}
		if mutating {
			w.Admit(schedulers)
		}
		for _, name := range proposal.policyNames() {
			policy, err := proposedPolicy(ctx, validator, proposal.policies[name], policyNamed(w.Policies, name))
			if err != nil {
				return nil, fmt.Errorf("policy %s/%s: %w", proposal.namespace, name, err)
			}
			policy.Namespace = proposal.namespace
			reports = append(reports, (*planReport)(w.Rehearse(policy, schedulers, p.adopt)))
		}
	}
	return reports, nil
}

// proposedPolicy returns the policy as it would be stored. Either the document
// or the live policy may be nil.
func proposedPolicy(ctx context.Context, v *validation.Validator, document []byte, live *policies.Stored) (*v1alpha1.IsolationPolicy, error) {
	switch {
	case document == nil && live == nil:
		return nil, errors.New("a StatefulSet names it, but it is in neither the files nor the cluster")
	case live != nil && (live.StatusUnreadable || live.Invalid != nil && document == nil):
		return nil, fmt.Errorf("the cluster's copy cannot be read: %w", live.Invalid)
	case document == nil:
		return live.IsolationPolicy, nil
	case live == nil:
		policy, err := v.Decode(ctx, document)
		if err == nil {
			// It is younger than every claim, whatever this machine's clock says.
			policy.CreationTimestamp = metav1.NewTime(time.Now().AddDate(1, 0, 0))
		}
		return policy, err
	}
	policy, err := v.DecodeUpdate(ctx, document, live.IsolationPolicy)
	if err == nil {
		policy.ObjectMeta = live.ObjectMeta
	}
	return policy, err
}

// proposal is what the files hold for one namespace.
type proposal struct {
	namespace string
	// policies holds each policy's JSON by name.
	policies map[string][]byte
	sets     []appsv1.StatefulSet
	budgets  []policyv1.PodDisruptionBudget
}

// policyNames returns the policies that the files hold or that their StatefulSets name.
func (p *proposal) policyNames() []string {
	names := slices.Collect(maps.Keys(p.policies))
	for i := range p.sets {
		if name := p.sets[i].Spec.Template.Labels[v1alpha1.LabelPolicy]; name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

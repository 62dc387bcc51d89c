package kubectl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

type rolloutCommand struct {
	flags        *genericclioptions.ConfigFlags
	watch, force bool
	timeout      time.Duration
}

func newRollout(flags *genericclioptions.ConfigFlags) *cobra.Command {
	r := &rolloutCommand{flags: flags}
	ofPolicy := func(verb, short string, run func(*cobra.Command, []string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " POLICY", Short: short, RunE: run,
			Args: cobra.ExactArgs(1), ValidArgsFunction: complete(flags, (*client).policyNames),
		}
	}
	status := ofPolicy("status", "Follow a policy's rollout until it is complete", r.status)
	status.Long = status.Short + `.

The exit status is 0 once every member runs its StatefulSet's latest revision,
and 2 if it stops following before that.`
	status.Example = "  kubectl apply -f db.yaml && kubectl bulkhead rollout status db --timeout=1h"
	status.Flags().BoolVarP(&r.watch, "watch", "w", true, "Follow the rollout; false prints its state once")
	status.Flags().DurationVar(&r.timeout, "timeout", 0, "How long to follow it; 0 is for ever")
	approve := ofPolicy("approve", "Let a rollout that awaits approval take one step", r.approve)
	approve.Long = approve.Short + `.

A rollout awaits approval at spec.rollout.pauseAfter. If a failing check has
stopped it, this lets one batch go in spite of the check.`
	approve.Flags().BoolVar(&r.force, "force", false, "Under pauseAfter, waive a check even while members are expected to be catching up")
	cmd := newParent("rollout status|pause|resume|approve POLICY", "Follow, pause, resume or approve the updating of a policy's StatefulSets",
		"use `rollout status POLICY`, `rollout pause POLICY`, `rollout resume POLICY` or `rollout approve POLICY`")
	cmd.AddCommand(status, approve,
		ofPolicy("pause", "Stop a policy's rollout, and drains, from replacing outdated pods", r.setPaused(true, "paused")),
		ofPolicy("resume", "Let a paused rollout go on", r.setPaused(false, "resumed")))
	return cmd
}

func (c *client) getRollingPolicy(ctx context.Context, name string) (*policies.Stored, error) {
	policy, err := c.getPolicy(ctx, name)
	if err != nil {
		return nil, err
	}
	if policy.Spec.Rollout == nil {
		return nil, fmt.Errorf("policy %q has no spec.rollout, so Bulkhead does not update its pods", name)
	}
	return policy, nil
}

func (r *rolloutCommand) setPaused(paused bool, done string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := connect(r.flags)
		if err != nil {
			return err
		}
		err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			policy, err := c.getRollingPolicy(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			// Without the version, this would turn on rollouts that someone has just turned off.
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"rollout":{"paused":%t}}}`, policy.ResourceVersion, paused)
			_, err = c.policies.Patch(cmd.Context(), types.NamespacedName{Namespace: c.namespace, Name: policy.Name}, patch, metav1.PatchOptions{})
			return err
		})
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s/%s: rollout %s\n", c.namespace, args[0], done)
		}
		return err
	}
}

func (r *rolloutCommand) status(cmd *cobra.Command, args []string) error {
	if r.timeout < 0 {
		return errors.New("--timeout must not be negative")
	}
	c, err := connect(r.flags)
	if err != nil {
		return err
	}
	var last rolloutProgress
	err = poll(cmd.Context(), r.timeout, func(ctx context.Context) (bool, error) {
		policy, err := c.getRollingPolicy(ctx, args[0])
		if err != nil {
			return false, err
		}
		sets, err := c.AppsV1().StatefulSets(c.namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		attendance, err := c.readAttendance(ctx, policy)
		if err != nil {
			return false, err
		}
		now := progressOf(policy.IsolationPolicy, sets.Items)
		key := types.NamespacedName{Namespace: c.namespace, Name: policy.Name}
		if absent := attendance.absent[key]; absent != "" {
			now = rolloutProgress{text: absent}
		}
		if unknown := attendance.unknown[key]; unknown != "" && last.text == "" {
			cmd.PrintErrln("warning:", safe(unknown))
		}
		if now != last {
			fmt.Fprintf(cmd.OutOrStdout(), "%s/%s: %s\n", c.namespace, policy.Name, safe(now.text))
			last = now
		}
		return last.complete || last.hopeless || !r.watch, nil
	})
	switch {
	case errors.Is(err, errTimedOut):
		cmd.PrintErrln("Timed out before the rollout was complete.")
	case err != nil || last.complete:
		return err
	}
	return exitNotYet
}

type rolloutProgress struct {
	text     string
	complete bool
	// hopeless is true if Bulkhead has nothing left to do, and yet is not done.
	hopeless bool
}

// progressOf believes a status only if it speaks of the StatefulSets as they
// are now. Just after an apply, it still says that the last rollout is complete.
func progressOf(policy *v1alpha1.IsolationPolicy, sets []appsv1.StatefulSet) rolloutProgress {
	condition := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionRolledOut)
	if condition == nil || condition.ObservedGeneration != policy.Generation {
		return rolloutProgress{text: "waiting for the scheduler to report on the current spec"}
	}
	revisions := map[string]string{}
	for _, rollout := range policy.Status.Rollouts {
		revisions[rollout.StatefulSet] = rollout.UpdateRevision
	}
	for i := range sets {
		set := &sets[i]
		revision, reported := revisions[set.Name]
		rolled := reported || set.Spec.Template.Labels[v1alpha1.LabelPolicy] == policy.Name &&
			set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType && ptr.Deref(set.Spec.Replicas, 1) > 0
		if rolled && (set.Status.ObservedGeneration != set.Generation || set.Status.UpdateRevision != revision) {
			return rolloutProgress{text: "waiting for the scheduler to report on the change to StatefulSet " + set.Name}
		}
	}
	if condition.Status == metav1.ConditionTrue {
		return rolloutProgress{text: "rolled out: " + condition.Message, complete: true}
	}
	return rolloutProgress{text: condition.Reason + ": " + condition.Message, hopeless: condition.Reason == v1alpha1.ReasonNotOnDelete}
}

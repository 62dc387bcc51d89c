package kubectl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	// approver manages the annotation. Flux removes the fields of any manager whose name begins with "kubectl".
	approver = "bulkhead-approval"
	// takeUpTime is how long approve waits to see the scheduler act.
	takeUpTime = 10 * time.Second
)

func (r *rolloutCommand) approve(cmd *cobra.Command, args []string) error {
	c, err := connect(r.flags)
	if err != nil {
		return err
	}
	policy, err := c.getRollingPolicy(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	rollout, err := toApprove(policy.IsolationPolicy, r.force)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationApprove, rollout.Approval.ID)
	key := types.NamespacedName{Namespace: c.namespace, Name: policy.Name}
	if _, err := c.policies.Patch(cmd.Context(), key, patch, metav1.PatchOptions{FieldManager: approver}); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", key, safe(describeApproval(rollout, policy.Spec.Rollout.PauseAfter)))
	// Once the scheduler has taken it up, not even replacing the policy loses it.
	err = poll(cmd.Context(), takeUpTime, func(ctx context.Context) (bool, error) {
		policy, err := c.getRollingPolicy(ctx, args[0])
		if err != nil {
			return false, err
		}
		for _, now := range policy.Status.Rollouts {
			switch {
			case now.StatefulSet != rollout.StatefulSet:
			case now.UpdateRevision != rollout.UpdateRevision:
				return false, fmt.Errorf("StatefulSet %s has changed to revision %s, which is not approved", now.StatefulSet, now.UpdateRevision)
			case now.Approval != nil && now.Approval.ID == rollout.Approval.ID:
				return false, nil
			}
		}
		return true, nil
	})
	if errors.Is(err, errTimedOut) {
		cmd.PrintErrln("The approval is stored, and the scheduler has yet to act on it.")
		return nil
	}
	return err
}

// toApprove returns the rollout that asks for approval. Under pauseAfter, a user who
// means to approve a pause, and is early, must not waive a check that is about to pass.
func toApprove(policy *v1alpha1.IsolationPolicy, force bool) (*v1alpha1.RolloutStatus, error) {
	state := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionRolledOut)
	if state == nil {
		return nil, errors.New("the scheduler has not reported on this policy yet")
	}
	at := slices.IndexFunc(policy.Status.Rollouts, func(s v1alpha1.RolloutStatus) bool { return s.Approval != nil })
	switch {
	case at < 0:
		return nil, fmt.Errorf("nothing awaits approval: %s", state.Message)
	case state.Reason == v1alpha1.ReasonWaitingForCheck && policy.Spec.Rollout.PauseAfter != "" && !force:
		return nil, fmt.Errorf("the rollout has not paused, but waits for a check: %s. --force lets one batch go in spite of it", state.Message)
	}
	return &policy.Status.Rollouts[at], nil
}

func describeApproval(rollout *v1alpha1.RolloutStatus, pauseAfter v1alpha1.PausePoint) string {
	what := "going on past the canary"
	switch request := rollout.Approval; request.After {
	case v1alpha1.StopGroup:
		what = request.Next.String()
	case v1alpha1.StopCheck:
		what = "one batch of " + request.Next.String() + " in spite of a failing check"
		if pauseAfter == v1alpha1.PauseAfterGroup {
			what += ", and the rest of that group once the check passes"
		}
	case v1alpha1.StopCanary:
	}
	return fmt.Sprintf("approved %s, for revision %s", what, rollout.UpdateRevision)
}

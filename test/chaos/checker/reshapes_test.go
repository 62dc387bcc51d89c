package checker_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

// command has the plugin ask to remove a member and its claim, and to bring it back in a group if one is given.
func (h *history) command(member, to string) {
	metav1.SetMetaDataAnnotation(&h.policy.ObjectMeta, v1alpha1.AnnotationOperation, fmt.Sprintf(
		`{"verb": "move", "stage": "Remove", "request": "r%d", "steps": [{"member": %q, "to": %q}], "claims": {%[2]q: %[4]q}}`,
		len(h.events), member, to, h.claims[member].UID))
	h.add(h.policy, false)
}

// destroy deletes a member's claim and pod, as the plugin would.
func (h *history) destroy(member string) {
	h.add(h.claims[member], true)
	delete(h.claims, member)
	h.vanish(member)
}

func TestCommands(t *testing.T) {
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a member is moved", "", guarded(1, func(h *history) {
			h.command("db-2", "r2")
			h.destroy("db-2")
			h.run("db-2", "r2", "a2")
		})},
		{"one that is replaced changes group", checker.GroupChanged, guarded(1, func(h *history) {
			h.command("db-2", "")
			h.destroy("db-2")
			h.run("db-2", "r2", "a2")
		})},
		{"one is taken while another group is down", checker.OutOfTurn, guarded(1, func(h *history) {
			h.fail("db-1")
			h.command("db-2", "")
			h.destroy("db-2")
		})},
		{"that group fails after the request", "", guarded(1, func(h *history) {
			h.command("db-2", "")
			h.fail("db-1")
			h.destroy("db-2")
		})},
		{"another member's claim is deleted", checker.StrayDelete, guarded(1, func(h *history) {
			h.command("db-2", "")
			h.add(h.claims["db-4"], true)
		})},
	})
}

func TestScaleIns(t *testing.T) {
	protected := func(tell func(*history)) func(*history) {
		return guarded(1, func(h *history) {
			h.scale(6)
			h.policy.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionDrainable, Status: metav1.ConditionTrue}}
			for name := range h.pods {
				h.policy.Status.Members = append(h.policy.Status.Members, v1alpha1.Member{Name: name, History: v1alpha1.HistoryServed})
			}
			h.add(h.policy, false)
			h.wait(time.Minute)
			tell(h)
		})
	}
	steps := func(pause time.Duration) func(*history) {
		return protected(func(h *history) {
			h.scale(5)
			h.wait(pause)
			h.scale(4)
		})
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"one step takes two groups", checker.TwoGroupsShed, protected(func(h *history) { h.scale(4) })},
		{"two quick steps do", checker.TwoGroupsShed, steps(time.Second)},
		{"two slow ones do", "", steps(time.Minute)},
		{"the guard is overridden", "", protected(func(h *history) {
			h.set.Annotations = map[string]string{v1alpha1.AnnotationAllowScaleTo: "4"}
			h.scale(4)
		})},
		{"the database is stopped", "", protected(func(h *history) { h.scale(0) })},
		{"one of the two has retired", "", protected(func(h *history) {
			h.change("db-5", annotate(v1alpha1.AnnotationRetired))
			h.scale(4)
		})},
	})
}

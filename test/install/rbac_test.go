package install

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/test/cluster"
)

// can asks about a right written as "verb resource[.group][/subresource] [name]".
func can(t *testing.T, user, namespace, right string) bool {
	t.Helper()
	words := append(strings.Fields(right), "")
	attributes := &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: words[0], Name: words[2]}
	attributes.Resource, attributes.Subresource, _ = strings.Cut(words[1], "/")
	attributes.Resource, attributes.Group, _ = strings.Cut(attributes.Resource, ".")
	review, err := installed.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user, Groups: []string{"system:authenticated"}, ResourceAttributes: attributes},
	}, metav1.CreateOptions{})
	must(t, err)
	return review.Status.Allowed
}

func TestWhoMayDoWhat(t *testing.T) {
	const policies = " isolationpolicies.bulkhead.dev"
	const budgets = " poddisruptionbudgets.policy"
	env := installed.NewEnv(t)
	for _, role := range []string{"view", "edit", "admin"} {
		_, err := installed.Client.RbacV1().RoleBindings(env.Namespace).Create(t.Context(), &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role}},
		}, metav1.CreateOptions{})
		must(t, err)
	}
	writeStatus := []string{"update" + policies + "/status", "patch" + policies + "/status"}
	for _, tc := range []struct {
		user, namespace string
		may, mayNot     []string
	}{
		{"view", env.Namespace, []string{"list" + policies, "watch" + policies}, append([]string{"create" + policies, "delete" + policies}, writeStatus...)},
		{"edit", env.Namespace, []string{"list" + policies, "create" + policies, "patch" + policies, "delete" + policies}, writeStatus},
		{"admin", env.Namespace, []string{"list" + policies, "create" + policies, "patch" + policies, "delete" + policies}, writeStatus},
		{cluster.SchedulerUser, env.Namespace, []string{
			"watch" + policies, "create" + policies, "patch" + policies, "update" + policies + "/status",
			"patch pods", "update pods/status", "create pods/binding", "patch persistentvolumeclaims",
			"watch statefulsets.apps", "get deployments.apps", "create events.events.k8s.io",
			"get" + budgets, "watch" + budgets, "create" + budgets, "update" + budgets, "delete" + budgets,
			"create pods/eviction", "delete pods", "list pods", "list statefulsets.apps",
		}, []string{
			"update" + policies, "create pods", "update pods", "create pods/exec", "patch pods/ephemeralcontainers",
			"get secrets", "patch nodes", "patch statefulsets.apps", "delete persistentvolumeclaims",
			"patch" + budgets, "update" + budgets + "/status",
		}},
		{cluster.SchedulerUser, cluster.SchedulerNamespace, []string{"update leases.coordination.k8s.io bulkhead"}, []string{"update leases.coordination.k8s.io other"}},
		{"view", cluster.SchedulerNamespace, []string{"get leases.coordination.k8s.io bulkhead"}, []string{
			"update leases.coordination.k8s.io bulkhead", "get leases.coordination.k8s.io other", "list leases.coordination.k8s.io",
		}},
		{cluster.SchedulerUser, metav1.NamespaceSystem, []string{"watch configmaps extension-apiserver-authentication"}, []string{"get configmaps other"}},
	} {
		// Roles are aggregated, and bindings take effect, a moment later.
		env.Eventually(func() error {
			for _, right := range tc.may {
				if !can(t, tc.user, tc.namespace, right) {
					return fmt.Errorf("%s may not %s", tc.user, right)
				}
			}
			return nil
		})
		for _, right := range tc.mayNot {
			if can(t, tc.user, tc.namespace, right) {
				t.Errorf("%s may %s", tc.user, right)
			}
		}
	}
}

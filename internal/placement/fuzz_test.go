package placement_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// addCorpus seeds a target with good arguments, and with each in turn replaced by bad text.
func addCorpus(f *testing.F, good ...string) {
	bad := []string{"", "db\xc3", "a b", "%!s\x00\x1b[2J", "\u202e\u009b", "a/b/c", "db-+1", "db-007", strings.Repeat("x", 64), strings.Repeat("x", 9000)}
	for i := range good {
		for _, text := range append(bad, good[i]) {
			args := make([]any, len(good))
			for j := range good {
				args[j] = good[j]
			}
			args[i] = text
			f.Add(args...)
		}
	}
}

// checkPlans checks all the text that a plan puts out, with discovered and with listed groups.
func checkPlans(t *testing.T, c *cluster) {
	t.Helper()
	for _, groups := range []string{"", "a b"} {
		c.groups(groups)
		plan := placement.Compute(c.input())
		for _, entry := range plan.Roster() {
			checkLabel(t, entry.Group)
			checkText(t, entry.Workload, 320)
			if problems := validation.IsDNS1123Subdomain(entry.Name); len(problems) > 0 {
				t.Errorf("the roster has the name %q: %s", entry.Name, problems)
			}
		}
		for _, g := range plan.Groups {
			checkLabel(t, g.Name)
		}
		messages := slices.Concat(plan.SharedDomains(), plan.OverCapacity(), plan.Uneven())
		for _, m := range plan.Members {
			checkLabel(t, m.Group)
			options, wait := plan.Options(m, c.room)
			messages = append(messages, wait, m.Node, plan.WhyGroup(m))
			if options != nil {
				_, refusal := options.Check("b1")
				messages = append(messages, refusal)
			}
		}
		for _, message := range messages {
			checkText(t, message, 2048)
		}
	}
}

func checkLabel(t *testing.T, value string) {
	t.Helper()
	if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
		t.Errorf("%q is no label value: %s", value, problems)
	}
}

func checkText(t *testing.T, text string, limit int) {
	t.Helper()
	if len(text) > limit || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("%q is not printable text of up to %d bytes", text, limit)
	}
}

func FuzzClaimOf(f *testing.F) {
	addCorpus(f, "db-0", "a", "db", "StatefulSet/db", "true", "a1")
	f.Add("gone-0", "a", "db", "Kind/\xc3", "true", "a1")
	f.Fuzz(func(t *testing.T, member, group, policy, workload, wasReady, node string) {
		c := newCluster("a1 b1")
		c.set("db", 2)
		claim := c.claim("data-db-0")
		claim.Annotations = map[string]string{
			v1alpha1.AnnotationMember: member, v1alpha1.AnnotationGroup: group, v1alpha1.AnnotationPolicy: policy,
			v1alpha1.AnnotationWorkload: workload, v1alpha1.AnnotationWasReady: wasReady, selectedNode: node,
		}
		record := facts.ClaimOf(claim).Record
		checkLabel(t, record.Policy)
		checkLabel(t, record.Group)
		checkLabel(t, string(record.WasReady))
		checkText(t, record.Member, 253)
		checkText(t, string(record.Workload), 320)
		checkPlans(t, c)
	})
}

func FuzzPodOf(f *testing.F) {
	addCorpus(f, "apps/v1", "StatefulSet", "db", "db", "a", "a", "digest", "a1", "data", "no room")
	addCorpus(f, "apps/v1", "ReplicaSet", "web-1", "db", "a", "a", "digest", "", "data", "no room")
	f.Fuzz(func(t *testing.T, apiVersion, kind, owner, policy, group, pin, assigned, node, claim, message string) {
		c := newCluster("a1 b1")
		c.spec.StableNames = true
		c.set("db", 2)
		pod := c.pod("db-0")
		pod.OwnerReferences, pod.Spec.NodeName, pod.Status.NominatedNodeName = ownedBy(apiVersion, kind, owner), node, node
		pod.Labels = map[string]string{
			v1alpha1.LabelPolicy: policy, v1alpha1.LabelGroup: group, v1alpha1.LabelRequestedGroup: pin,
			appsv1.DefaultDeploymentUniqueLabelKey: "1",
		}
		pod.Annotations = map[string]string{v1alpha1.AnnotationAssigned: assigned}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: message}}
		mount(pod, "extra", claim)
		facts := facts.PodOf(pod, policy)
		for _, value := range []string{facts.Policy, facts.Group, facts.Pin, facts.Assigned} {
			checkLabel(t, value)
		}
		checkText(t, string(facts.Family), 320)
		if cause := facts.Unscheduled(); len(cause) > 4096 || !utf8.ValidString(cause) {
			t.Errorf("the cause %q cannot be stored", cause)
		}
		checkPlans(t, c)
	})
}

func FuzzStatefulSetOf(f *testing.F) {
	for _, text := range []string{"db", "db\xc3", strings.Repeat("x", 9000)} {
		f.Add(text, "a", "data", int32(0), int32(3))
		f.Add("db", text, text, int32(1<<31-1), int32(2))
	}
	f.Add("db", "", "data", int32(-5), int32(-1))
	f.Fuzz(func(t *testing.T, policy, pin, template string, start, replicas int32) {
		c := newCluster("a1 b1")
		// Large sets have a test of their own, and would slow this one.
		set := c.set("db", int(replicas%20))
		set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: start}
		set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: policy, v1alpha1.LabelRequestedGroup: pin}
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: template}}}
		checkLabel(t, facts.StatefulSetOf(set).Policy)
		checkPlans(t, c)
	})
}

func FuzzVolumeOf(f *testing.F) {
	addCorpus(f, "a__b", zoneKey, "In", "a", "metadata.name")
	f.Fuzz(func(t *testing.T, zone, key, operator, value, field string) {
		c := newCluster("a1 b1")
		c.set("db", 2)
		volume := c.disk("db-0", "a")
		volume.Labels = map[string]string{zoneKey: zone}
		op, values := corev1.NodeSelectorOperator(operator), []string{value}
		volume.Spec.NodeAffinity.Required.NodeSelectorTerms = []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: op, Values: values}}},
			{MatchFields: []corev1.NodeSelectorRequirement{{Key: field, Operator: op, Values: values}}},
		}
		checkPlans(t, c)
	})
}

func FuzzRoster(f *testing.F) {
	addCorpus(f, "db-0", "a", "StatefulSet/db")
	addCorpus(f, "gone-0", "a", "StatefulSet/db")
	f.Fuzz(func(t *testing.T, name, group, workload string) {
		for _, settled := range []bool{false, true} {
			c := newCluster("a1 b1")
			c.set("db", 2)
			c.roster = []v1alpha1.Member{{Name: name, Group: group, Workload: workload, Settled: settled}}
			checkPlans(t, c)
		}
	})
}

package kubectl

import (
	"encoding/json"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/sketch"
)

const readyTwo = `status:
  readyMembers: 2
  groups: [{name: a, members: 1}, {name: b, members: 1}]
  members: [{name: db-0, group: a}, {name: db-1, group: b}, {name: db-2, group: a, workload: StatefulSet/db, settled: true}]
  conditions: [{type: Ready, status: "True"}`

func fullSurvey(t *testing.T, policy string, replicas int32, pods ...corev1.Pod) *survey {
	return &survey{World: forecast.World{Policies: sketch.Stored(t, policy), Pods: pods, StatefulSets: []appsv1.StatefulSet{sketch.Set(replicas)}}}
}

func twoPods() []corev1.Pod {
	return []corev1.Pod{sketch.Pod(0, sketch.Running("a1", "a")), sketch.Pod(1, sketch.Running("b1", "b"))}
}

func TestReadyIsPassedOnOnlyWhileItIsCurrent(t *testing.T) {
	for _, tc := range []struct {
		name           string
		survey         *survey
		ready, healthy bool
	}{
		{"current", fullSurvey(t, readyTwo+"]", 2, twoPods()...), true, true},
		{"for a tenant too", tenantSurvey(t, readyTwo+"]", twoPods()...), true, true},
		{"uneven", fullSurvey(t, readyTwo+`, {type: Balanced, status: "False"}]`, 2, twoPods()...), true, false},
		{"the spec has changed", fullSurvey(t, "metadata: {generation: 2}\n"+readyTwo+"]", 2, twoPods()...), false, false},
		{"an older scheduler has left the verdict behind", fullSurvey(t, "metadata: {generation: 2}\n"+readyTwo+"]\n  observedGeneration: 2", 2, twoPods()...), false, false},
		{"an older CRD drops the counts", fullSurvey(t, strings.Replace(readyTwo, "  readyMembers: 2\n", "", 1)+"]", 2, twoPods()...), true, true},
		{"the set has been scaled up", fullSurvey(t, readyTwo+"]", 3, twoPods()...), false, false},
		{"a pod has gone", tenantSurvey(t, readyTwo+"]", twoPods()[0]), false, false},
		{"a pod is unready", fullSurvey(t, readyTwo+"]", 2, twoPods()[0], sketch.Pod(1, sketch.Running("b1", "b"), sketch.Unready)), false, false},
	} {
		if r := tc.survey.reports()[0]; r.Ready != tc.ready || r.Healthy != tc.healthy {
			t.Errorf("%s: ready=%t and healthy=%t, with the problems %q", tc.name, r.Ready, r.Healthy, r.Problems)
		}
	}
}

func TestStatusTellsScaledAwayFromMissingAndShowsAMove(t *testing.T) {
	wantOutput(t, "", fullSurvey(t, "spec: {assignments: {db-0: b, db-1: b}}\n"+readyTwo+"]", 2, twoPods()...).reports(), `
ns/db is healthy: 2 of 2 pods Ready in 2 groups, 0 seeds, 0 waiting, 1 scaled away

GROUP  ZONE  NODE  POD   STATE        SEED
a      a     a1    db-0  Ready
       -     -     db-2  Scaled away
b      b     b1    db-1  Ready

Moving at the next restart:
  db-0: from a to b

Survival:
  StatefulSet/db: losing zone a would leave 1 of 2 members, 1 of 2 groups
  StatefulSet/db: losing host a1 would leave 1 of 2 members, 1 of 2 groups
`)
	if m := fullSurvey(t, readyTwo+"]", 3, twoPods()...).reports()[0].Members[2]; m.shownState() != stateAbsent {
		t.Errorf("a wanted member with no pod is %+v", m)
	}
	orphaned, relabelled := fullSurvey(t, readyTwo+"]", 3, twoPods()...), fullSurvey(t, readyTwo+"]", 3, twoPods()...)
	orphaned.StatefulSets, relabelled.StatefulSets[0].Spec.Template.Labels[v1alpha1.LabelPolicy] = nil, "bd"
	for name, s := range map[string]*survey{"gone": orphaned, "relabelled": relabelled} {
		if m := s.reports()[0].Members[2]; m.shownState() != stateAbsent {
			t.Errorf("a member whose set is %s is %+v", name, m)
		}
	}
}

func TestSummaryAndColour(t *testing.T) {
	const stuck = `metadata: {name: other}
status: {conditions: [{type: Placed, status: "False", reason: Placing, message: slow}, {type: Ready, status: "False", reason: Why, message: "one; slow"}]}`
	s := fullSurvey(t, readyTwo+"]", 2, twoPods()...)
	s.Policies = append(s.Policies, sketch.Stored(t, stuck)...)
	reports := s.reports()
	wantOutput(t, "", []statusSummary{reports}, `
NAMESPACE  NAME   READY  MEMBERS  GROUPS  SEEDS  PROBLEM
ns         db     true   2/2      2       0      -
ns         other  false  0/0      0       0      Ready is False (Why)
`)
	text, err := render("", true, perPolicy[*statusReport]{reports})
	for _, want := range []string{"\x1b[32mns/db is healthy", "\x1b[31mns/other needs attention: it has no members\x1b[0m\n  Ready is False (Why): one; see Placed\n"} {
		if err != nil || !strings.Contains(text, want) {
			t.Errorf("got %q and %v, want %q", text, err, want)
		}
	}
}

func TestNoFormatPrintsWhatATerminalActsOn(t *testing.T) {
	const hostile = "é\u009b\u202e\x7f\x1b\U000e0001"
	reports := []*statusReport{{Problems: []string{hostile}}}
	for _, f := range []format{"", "json", "yaml"} {
		text, err := render(f, false, perPolicy[*statusReport]{reports})
		if err != nil || strings.ContainsAny(text, hostile[len("é"):]) || !strings.Contains(text, "é") || !strings.Contains(text, `u202e`) {
			t.Errorf("format %q gives %q and %v", f, text, err)
		}
		var document struct{ Policies []statusReport }
		if f == "json" && (json.Unmarshal([]byte(text), &document) != nil || document.Policies[0].Problems[0] != hostile) {
			t.Errorf("the JSON %q does not hold the same text", text)
		}
	}
}

func TestAScreenPrintsOnlyChanges(t *testing.T) {
	var out strings.Builder
	s := &screen{out: &out, format: "yaml"}
	for _, name := range []string{"a", "a", "b"} {
		if err := showReports(s, []*statusReport{{Name: name}}); err != nil {
			t.Fatal(err)
		}
	}
	if documents := strings.Split(out.String(), "---\n"); len(documents) != 2 {
		t.Errorf("got %q, want two documents", documents)
	}
}

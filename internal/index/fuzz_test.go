package index

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const withSeeds = `{"stableNames": true, "groups": [{"name": "a"}, {"name": "b"}],
	"seeds": {"mode": "AfterReady", "perGroup": 1, "bootstrap": "Found"}}`

// wantSoundOutput runs every reader of the index, and checks each text that
// would reach a key, a metric, a patch or the status.
func (f *fixture) wantSoundOutput() {
	f.T.Helper()
	check := func(what, text string, validate func(string) []string) {
		f.T.Helper()
		if problems := validate(text); len(problems) > 0 {
			f.T.Errorf("%s is %q: %v", what, text, problems)
		}
	}
	for _, key := range f.Keys() {
		check("a key", key.Name, validation.IsValidLabelValue)
		view := f.Deal(key)
		in := health.Input{Plan: view.Plan, Problem: view.Problem, Unplanned: view.Unplanned}
		if view.Policy != nil {
			in.Policy = view.Policy.IsolationPolicy
		}
		report := health.Assess(in)
		for _, condition := range report.Conditions {
			if !utf8.ValidString(condition.Message) {
				f.T.Errorf("condition %s says %q", condition.Type, condition.Message)
			}
		}
		if view.Plan == nil {
			continue
		}
		scene := view.Seeds(f.clock.Now())
		for _, record := range scene.Records(func(name string) *corev1.Pod { return f.Index.Pod(key.Namespace, name) }) {
			for name, value := range record.Annotations {
				if !utf8.ValidString(value) {
					f.T.Errorf("annotation %s is %q", name, value)
				}
			}
		}
		names := map[string]bool{}
		for _, entry := range view.Plan.Roster() {
			check("an entry's name", entry.Name, validation.IsDNS1123Subdomain)
			check("an entry's group", entry.Group, validation.IsValidLabelValue)
			if names[entry.Name] {
				f.T.Errorf("the roster has %q twice", entry.Name)
			}
			names[entry.Name] = true
		}
		step := seeds.Decide(scene.Input())
		for _, change := range append(step.Unmark, step.Mark...) {
			check("a pod to patch", change.Name, validation.IsDNS1123Subdomain)
		}
	}
}

func FuzzLabelsAndAnnotations(f *testing.F) {
	f.Add("db", "a", "x", "true")
	f.Add("db\xc3", "a", "x", "true")
	f.Add("db", "a\xff", "x", "")
	f.Add("db", "b", "../x", "unknown")
	f.Add("d b", "%s", "\u202e", "\x00")
	f.Fuzz(func(t *testing.T, policy, group, member, other string) {
		x := newFixture(t)
		x.putPolicy(x.Policy(withSeeds, `{}`), ifNewer)
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: x.Meta("data"), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "volume"}}
		claim.Annotations = map[string]string{
			v1alpha1.AnnotationPolicy: policy, v1alpha1.AnnotationGroup: group, v1alpha1.AnnotationMember: member,
			v1alpha1.AnnotationWorkload: other, v1alpha1.AnnotationWasReady: other,
		}
		x.putClaim(claim, ifNewer)
		x.addPod("x", claim.Name)
		// The API server does not check the labels that a Binding brings.
		x.putPod(x.Edited(x.Builder.Pod("y"), func(pod *corev1.Pod) {
			pod.Spec.NodeName = "n1"
			pod.Labels = map[string]string{
				v1alpha1.LabelPolicy: policy, v1alpha1.LabelGroup: group, v1alpha1.LabelRequestedGroup: other, v1alpha1.LabelSeed: other,
			}
		}), ifNewer)
		x.wantSoundOutput()
	})
}

func FuzzStoredStatus(f *testing.F) {
	f.Add(`{"members": [{"name": "x", "group": "b", "settled": true}], "seedSlots": [{"name": "x", "uid": "1"}]}`)
	f.Add(`{"members": [{"name": "x", "group": "a"}, {"name": "x", "group": "b"}, {"name": "a/b", "group": "a", "settled": true}]}`)
	f.Add(`{"members": [{"name": "z", "group": "no group", "workload": "StatefulSet/", "settled": true}]}`)
	f.Add(`{"seedSlots": [{"name": "../nodes", "uid": "1"}], "founder": {"name": "nobody", "bound": true}}`)
	f.Add(`{"members": "x"}`)
	f.Fuzz(func(t *testing.T, status string) {
		if !json.Valid([]byte(status)) || new(unstructured.Unstructured).UnmarshalJSON([]byte(`{"kind": "A", "status": `+status+`}`)) != nil {
			t.Skip("the API server stores only JSON")
		}
		x := newFixture(t)
		x.addPod("x")
		x.putPod(x.Bound(x.Builder.Pod("y"), "n1", "a"), ifNewer)
		x.putPolicy(x.Policy(withSeeds, status), ifNewer)
		x.wantSoundOutput()
	})
}

package validation_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/internal/validation"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func newValidator(t *testing.T) *validation.Validator {
	t.Helper()
	v, err := validation.New()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func toJSON(t *testing.T, document string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func withSpec(spec string) string { return "{metadata: {name: db}, spec: " + spec + "}" }

func TestDecodeAppliesDefaults(t *testing.T) {
	v := newValidator(t)
	plain := v1alpha1.IsolationPolicySpec{
		Balance:   v1alpha1.BalanceStrict,
		Isolation: v1alpha1.Isolation{TopologyKey: "kubernetes.io/hostname", Mode: v1alpha1.IsolationRequired},
	}
	seeded := plain
	seeded.Seeds = &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind, PerGroup: 1, UnreadySeconds: 60}
	for _, tc := range []struct {
		name, document string
		want           v1alpha1.IsolationPolicySpec
	}{
		{"no spec", "metadata: {name: db}", plain},
		{"a null spec", withSpec("null"), plain},
		{"null fields", withSpec("{groups: null, seeds: null, balance: null}"), plain},
		{"seeds", withSpec("{seeds: {mode: AtBind}}"), seeded},
		{"a status is dropped", "{metadata: {name: db}, status: {members: [{name: db-0, group: a}]}}", plain},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := v.Decode(t.Context(), toJSON(t, tc.document))
			if err != nil {
				t.Fatal(err)
			}
			want := &v1alpha1.IsolationPolicy{Spec: tc.want}
			want.APIVersion, want.Kind, want.Name = "bulkhead.dev/v1alpha1", "IsolationPolicy", "db"
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("policy (-want +got):\n%s", diff)
			}
		})
	}
}

func TestDecodeNamesTheFieldAtFault(t *testing.T) {
	v := newValidator(t)
	for _, tc := range []struct{ name, document, want string }{
		{"not an object", "[]", "must be a JSON object"},
		{"null", "null", "must be a JSON object"},
		{"no metadata", "spec: {}", "metadata.name: Required"},
		{"no name", "metadata: {}", "metadata.name: Required"},
		{"a name with a dot", "metadata: {name: a.b}", "metadata.name must be a DNS label"},
		{"a name in capitals", "metadata: {name: DB}", "metadata.name: Invalid"},
		{"metadata of the wrong type", "metadata: db", "metadata: Invalid"},
		{"unknown metadata", "metadata: {name: db, label: {}}", "metadata.label: Forbidden: unknown field"},
		{"another version", "{apiVersion: bulkhead.dev/v1, metadata: {name: db}}", "apiVersion: Unsupported"},
		{"a kind that is a map", "{kind: {}, metadata: {name: db}}", "kind: Unsupported"},
		{"an unknown field", withSpec("{groups: [{name: a, zone: b}]}"), "spec.groups[0].zone: Forbidden: unknown field"},
		{"a field in the wrong case", withSpec("{GroupBy: a}"), "spec.GroupBy: Forbidden: unknown field"},
		{"a wrong type", withSpec("{groups: [{name: 1}]}"), "spec.groups[0].name: Invalid"},
		{"a missing mode", withSpec("{seeds: {}}"), "spec.seeds.mode: Required"},
		{"an unknown mode", withSpec("{balance: Loose}"), "spec.balance: Unsupported"},
		{"a number past its limit", withSpec("{seeds: {mode: AtBind, perGroup: 17}}"), "less than or equal to 16"},
		{"a repeated group", withSpec("{groups: [{name: a}, {name: a}]}"), "spec.groups[1]: Duplicate"},
		{"a cap on some groups", withSpec("{groups: [{name: a, numInstances: 1}, {name: b}]}"), "on every group or on none"},
		{"groupBy beside groups", withSpec("{groupBy: rack, groups: [{name: a}]}"), "spec.groupBy: Invalid"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := v.Decode(t.Context(), toJSON(t, tc.document))
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error with %q", err, tc.want)
			}
		})
	}
}

func TestDecodeUpdateProtectsSettledGroups(t *testing.T) {
	v := newValidator(t)
	old, err := v.Decode(t.Context(), toJSON(t, withSpec("{groups: [{name: a}, {name: b}]}")))
	if err != nil {
		t.Fatal(err)
	}
	old.Status.Groups = []v1alpha1.GroupStatus{{Name: "a", Members: 1, Settled: 1}, {Name: "b"}}

	got, err := v.DecodeUpdate(t.Context(), toJSON(t, withSpec("{groups: [{name: a}]}")), old)
	if err != nil {
		t.Fatalf("removing an empty group: %v", err)
	}
	if diff := cmp.Diff(old.Status, got.Status); diff != "" {
		t.Errorf("status (-want +got):\n%s", diff)
	}
	_, err = v.DecodeUpdate(t.Context(), toJSON(t, withSpec("{groups: [{name: b}]}")), old)
	if want := "group a has settled members"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("removing a settled group: got %v, want an error with %q", err, want)
	}
}

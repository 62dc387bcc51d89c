package forecast

import (
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/sketch"
)

func TestACommandSparesACloneThatOnlyNamesAnAbsentMember(t *testing.T) {
	objects := index.Objects{Policies: sketch.Stored(t, "spec: {}"), Nodes: sketch.Nodes("a1"), StatefulSets: []appsv1.StatefulSet{sketch.Set(1)}}
	sketch.AddDisks(&objects, "a")
	objects.Claims[0].Annotations = facts.ClaimRecord{Member: "db-0", Group: "a", Policy: "db", Workload: "StatefulSet/db"}.Annotations()
	clone := objects.Claims[0].DeepCopy()
	clone.Name, clone.UID = "backup", "other"
	objects.Claims = append(objects.Claims, *clone)

	r, err := new(World(objects)).Reshaping(facts.Order{Verb: facts.Replace, Target: "db-0"}, false)
	if err != nil {
		t.Fatal(err)
	}
	if n := len(r.plan.Member("db-0").Claims); n != 2 {
		t.Fatalf("the member has %d claims, want the clone among them", n)
	}
	if got := slices.Sorted(maps.Keys(r.Subject("db-0").Claims)); !slices.Equal(got, []string{"data-db-0"}) {
		t.Errorf("it would delete %v", got)
	}
}

func TestARetiredMemberWithNoPodHasLeftOnlyIfItsStatefulSetHasShedIt(t *testing.T) {
	for name, tc := range map[string]struct {
		workload facts.Workload
		sets     []appsv1.StatefulSet
		want     bool
	}{
		"scaled away":        {"StatefulSet/db", []appsv1.StatefulSet{sketch.Set(1)}, true},
		"still wanted":       {"StatefulSet/db", []appsv1.StatefulSet{sketch.Set(2)}, false},
		"another operator's": {"Cluster/db", nil, false},
	} {
		objects := index.Objects{Policies: sketch.Stored(t, "spec: {}"), Nodes: sketch.Nodes("a1", "b1"), StatefulSets: tc.sets}
		sketch.AddDisks(&objects, "a", "b")
		objects.Claims[1].Annotations = facts.ClaimRecord{Member: "db-1", Group: "b", Policy: "db", Workload: tc.workload, Retired: true}.Annotations()
		r, err := new(World(objects)).Reshaping(facts.Order{Verb: facts.Move, Target: "db-1"}, false)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if state, left := r.plan.Member("db-1").State, r.HasLeft("db-1"); left != tc.want {
			t.Errorf("%s: it is %s, and HasLeft is %t", name, state, left)
		}
	}
}

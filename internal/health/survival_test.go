package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// pinnedSets has a StatefulSet of one pod for each NAME=GROUP, in the zone of that name.
func pinnedSets(t *testing.T, sets string) *scene {
	var members []string
	for set := range strings.FieldsSeq(sets) {
		members = append(members, fmt.Sprintf("%s@%[1]s1", set[len(set)-1:]))
	}
	s := newScene(t, "survive: {topologyKey: topology.kubernetes.io/zone}", strings.Join(members, " "))
	model := s.StatefulSets[0]
	s.StatefulSets = make([]appsv1.StatefulSet, len(members))
	for i, word := range strings.Fields(sets) {
		name, group, _ := strings.Cut(word, "=")
		set := &s.StatefulSets[i]
		model.DeepCopyInto(set)
		set.Name, set.Spec.Replicas, set.Spec.Template.Labels[v1alpha1.LabelRequestedGroup] = name, new(int32(1)), group
		s.Pods[i].Name, s.Pods[i].OwnerReferences[0].Name = name+"-0", name
	}
	return s
}

func TestStatefulSetsThatArePinnedToAGroupEachSurviveTogether(t *testing.T) {
	for _, tc := range []struct {
		sets, want string
		resilient  metav1.ConditionStatus
	}{
		{"db-a=a db-b=b db-c=c", "StatefulSet/db-a+db-b+db-c 2", metav1.ConditionTrue},
		{"db1=a db2=b db3=c", "StatefulSet/db1+db2+db3 2", metav1.ConditionTrue},
		{"coord-c=c data-a=a data-b=b data-c=c", "StatefulSet/data-a+data-b+data-c 2", metav1.ConditionTrue},
		{"es-data=b es-ingest=c es-master=a", "", metav1.ConditionTrue},
		{"shard1-a=a shard1-b=b shard2-b=b shard2-c=c", "StatefulSet/shard1-a+shard1-b 1; StatefulSet/shard2-b+shard2-c 1", metav1.ConditionFalse},
		{"db-a=a db-b=b", "StatefulSet/db-a+db-b 1", metav1.ConditionFalse},
		{"a-data=a a-vote=a b-data=b b-vote=b c-data=c", "StatefulSet/a-data+b-data+c-data 2; StatefulSet/a-vote+b-vote 1", metav1.ConditionFalse},
		{"data-a=a data-b=b vote-a=a vote-b=b vote-c=c", "StatefulSet/data-a+data-b 1; StatefulSet/vote-a+vote-b+vote-c 2", metav1.ConditionFalse},
	} {
		plan := pinnedSets(t, tc.sets).input().Plan
		var got []string
		for _, s := range health.Survivals(plan) {
			got = append(got, fmt.Sprint(s.Workload, " ", s.Zone.MembersLeft))
		}
		if c := health.Resilience(plan); strings.Join(got, "; ") != tc.want || c.Status != tc.resilient {
			t.Errorf("%s: got %q and %+v, want %q and %s", tc.sets, got, c, tc.want, tc.resilient)
		}
	}
}

func TestSurvivalTellsTheLayoutFromThePresent(t *testing.T) {
	s := newScene(t, "", "a@a1 b@b1 c@c1 a@a2 b@b2 c@c1")
	describe := func() string {
		survival := health.Survivals(s.input().Plan)[0]
		return survival.DescribePresent(corev1.LabelTopologyZone, survival.Zone)
	}
	got := []string{describe()}
	for _, i := range []int{0, 2, 3, 5} {
		s.Pods[i].Status.Conditions = nil
	}
	want := []string{
		"losing zone a would leave 4 of 6 members, 2 of 3 groups",
		"only 2 of 6 are Ready, and a zone that is lost now could leave 0; with all Ready and without zone a, the layout has 4 of 6 members, 2 of 3 groups",
	}
	if diff := cmp.Diff(want, append(got, describe())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

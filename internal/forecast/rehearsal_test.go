package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/sketch"
)

// summary gives the outcomes on one line, and then a line for each reason, move and warning.
func summary(r *Report) string {
	var outcomes, lines []string
	for _, m := range r.Members {
		outcomes = append(outcomes, string(m.Outcome))
		if m.Reason != "" {
			lines = append(lines, m.Name+": "+m.Reason)
		}
	}
	for _, move := range r.Moves {
		lines = append(lines, fmt.Sprintf("move %+v", move))
	}
	return strings.Join(slices.Concat([]string{strings.Join(outcomes, " ")}, lines, r.Warnings), "\n") + "\n"
}

func apartBy(key string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPolicy: "db"}},
	}}}}
}

// budgets returns some that select every member.
func budgets(names ...string) (all []policyv1.PodDisruptionBudget) {
	for _, name := range names {
		all = append(all, policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPolicy: "db"}}},
		})
	}
	return all
}

func TestRehearsalFindings(t *testing.T) {
	for _, tc := range []struct {
		name, policy string
		edit         func(*rehearsal, *appsv1.StatefulSetSpec)
		want, not    string
	}{{
		name: "a volume that a claim template replaces", want: "Stays Stays\n",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			r.Claims = r.Claims[:1]
			set.Template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
			}}}
		},
	}, {
		name: "another scheduler", want: `db-1: Bulkhead would not schedule it: its schedulerName is "default-scheduler"`,
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) { set.Template.Spec.SchedulerName = "" },
	}, {
		name: "one that may be Bulkhead", want: "unless Bulkhead runs under that name", not: "Stranded",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			r.schedulers, set.Template.Spec.SchedulerName = nil, ""
		},
	}, {
		name: "the scheduler of a set that is yet to be adopted", want: "needs more than the label", not: "Stranded",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			r.adopting, set.Template.Spec.SchedulerName = []string{"db"}, ""
		},
	}, {
		name: "an anti-affinity that leaves a new member no host", want: `node(s) break the pod's anti-affinity`, not: "Stranded",
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Replicas, set.Template.Spec.Affinity = new(int32(4)), apartBy(corev1.LabelHostname)
		},
	}, {
		name: "one that the running members already break", want: "Stranded Stranded\n",
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.Affinity = apartBy(corev1.LabelTopologyZone)
		},
	}, {
		name: "one that a scale-in satisfies", want: "Stays Unwanted\n",
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Replicas, set.Template.Spec.Affinity = new(int32(1)), apartBy(corev1.LabelTopologyZone)
		},
	}, {
		name: "a node selector that leaves a group no node", policy: "spec: {groups: [{name: a, zones: [a]}]}", want: "do not match the pod's node selector",
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "b"}
		},
	}, {
		name: "the first taint that keeps a member off", policy: "spec: {groups: [{name: a, hostnames: [a1]}]}", want: "node(s) have the taint third\n",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.Tolerations = []corev1.Toleration{{Key: "second", Operator: corev1.TolerationOpExists}}
			r.Nodes[0].Spec.Taints = []corev1.Taint{
				{Key: "first", Effect: corev1.TaintEffectPreferNoSchedule}, {Key: "second", Effect: corev1.TaintEffectNoSchedule},
				{Key: "third", Effect: corev1.TaintEffectNoExecute}, {Key: "fourth", Effect: corev1.TaintEffectNoSchedule},
			}
		},
	}, {
		name: "an uneven set", want: "move {Member:db-1 From:a To:b NeedsDisk:true}",
	}, {
		name: "a loss that the policy asks to survive", policy: "spec: {survive: {topologyKey: topology.kubernetes.io/zone}}",
		want: "not resilient: StatefulSet/db: losing zone a would leave 0 of 2 members",
	}, {
		name: "a mistyped seed", policy: "spec: {seeds: {always: [bd-0]}}", want: "spec.seeds.always names bd-0",
	}, {
		name: "a mistyped seed selector", policy: "spec: {seeds: {selector: {role: mastr}}}", want: "role=mastr",
	}, {
		name: "a file that drops the policy's label", want: "Stranded Stranded\n",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) {
			next := sketch.Set(2)
			next.Spec.Template.Labels = nil
			r.Apply([]appsv1.StatefulSet{next})
		},
	}, {
		name: "a scheduler that admission sets", want: "assumes that admission", not: "Stranded",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.SchedulerName = ""
			file := r.StatefulSets[0]
			r.StatefulSets[0].Status.UpdateRevision, r.Pods[0].Labels[appsv1.StatefulSetRevisionLabel] = "v1", "v1"
			r.Apply([]appsv1.StatefulSet{file})
		},
	}, {
		name: "one that a file drops", want: "Stranded Stranded\n",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) {
			r.StatefulSets[0].Status.UpdateRevision, r.Pods[0].Labels[appsv1.StatefulSetRevisionLabel] = "v1", "v1"
			file := r.StatefulSets[0]
			file.Spec.Template.Spec.SchedulerName = ""
			r.Apply([]appsv1.StatefulSet{file})
		},
	}, {
		name: "a guest of another scheduler", want: "Bulkhead does not schedule the guests db-7", not: "Stranded",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) {
			r.Pods = append(r.Pods, sketch.Pod(7, sketch.Running("a1", "a"), sketch.Deployed, func(p *corev1.Pod) { p.Spec.SchedulerName = "" }))
		},
	}, {
		name: "guests that would not survive", want: "guests are not resilient: Deployment/db",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) {
			r.Pods = append(r.Pods, sketch.Pod(7, sketch.Running("a1", "a"), sketch.Deployed), sketch.Pod(8, sketch.Running("a1", "a"), sketch.Deployed))
		},
	}, {
		name: "a chart's own budget", policy: "spec: {disruption: {}}", want: "PodDisruptionBudget chart also selects members", not: "bulkhead-db also",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) { r.ApplyBudgets(budgets("chart", "bulkhead-db")) },
	}, {
		name: "one beside no budget of Bulkhead's", want: "Stays Stays\n", not: "PodDisruptionBudget",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) { r.ApplyBudgets(budgets("chart")) },
	}, {
		name: "no probe", policy: "spec: {disruption: {}}", want: "StatefulSet/db has no readiness probe",
	}, {
		name: "a probe in the new template", policy: "spec: {disruption: {}}", want: "Stays Stays\n", not: "probe",
		edit: func(_ *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.Containers = []corev1.Container{{ReadinessProbe: &corev1.Probe{}}}
		},
	}, {
		name: "a label alone, under the chart's admission policy", policy: "spec: {groups: [{name: a}, {name: b}]}", want: "Stays Stays\n", not: "autoscaler",
		edit: func(r *rehearsal, set *appsv1.StatefulSetSpec) {
			set.Template.Spec.SchedulerName = ""
			r.Admit(r.schedulers)
		},
	}, {
		name: "no move to a group that has no node", policy: "spec: {groups: [{name: a}, {name: q, zones: [q]}]}", want: "not balanced", not: "move {",
	}, {
		name: "nor to one whose hosts are held", policy: "spec: {groups: [{name: a}, {name: b}]}", want: "not balanced", not: "move {",
		edit: func(r *rehearsal, _ *appsv1.StatefulSetSpec) {
			r.Nodes, r.Pods[1].Spec.NodeName = r.Nodes[:1], "a1"
		},
	}, {
		name: "nor back to one that overflowed", policy: "spec: {balance: BestEffort, groups: [{name: a}, {name: dc, priority: 1}]}",
		want: "not balanced", not: "move {",
	}} {
		t.Run(tc.name, func(t *testing.T) {
			r := &rehearsal{schedulers: health.Schedulers{"bulkhead"}, World: withDisks(&World{
				Nodes: sketch.Nodes("a1", "a2", "b1"), StatefulSets: []appsv1.StatefulSet{sketch.Set(2)},
				Pods: []corev1.Pod{sketch.Pod(0, sketch.Running("a1", "a")), sketch.Pod(1, sketch.Running("a2", "a"))},
			}, "a", "a")}
			if tc.edit != nil {
				tc.edit(r, &r.StatefulSets[0].Spec)
			}
			text := summary(r.Rehearse(sketch.Policy(t, tc.policy), r.schedulers, r.adopting))
			if !strings.Contains(text, tc.want) || tc.not != "" && strings.Contains(text, tc.not) {
				t.Errorf("got\n%s\nwant %q, and not %q", text, tc.want, tc.not)
			}
		})
	}
}

func withDisks(w *World, zones ...string) *World {
	sketch.AddDisks((*index.Objects)(w), zones...)
	return w
}

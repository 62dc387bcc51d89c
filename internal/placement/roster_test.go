package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const selectedNode = "volume.kubernetes.io/selected-node"

// askRoster lists the entries, with "?" after an unsettled one.
func askRoster(c *cluster) string {
	var entries []string
	for _, entry := range c.plan().Roster() {
		text := entry.Name + "=" + entry.Group
		if !entry.Settled {
			text += "?"
		}
		entries = append(entries, text)
	}
	return strings.Join(entries, " ")
}

func oneMember(build func(*cluster)) func(*cluster) {
	return func(c *cluster) {
		c.groups("x y z")
		c.set("db", 1)
		build(c)
	}
}

func TestSettling(t *testing.T) {
	runScenarios(t, askRoster, []scenario{
		{name: "dealt", build: oneMember(func(c *cluster) { c.pod("db-0") }), want: "db-0=x?"},
		{name: "pinned", build: oneMember(func(c *cluster) { c.pin("db-0", "y") }), want: "db-0=y?"},
		{name: "reserved", want: "db-0=y", build: oneMember(func(c *cluster) {
			c.reserved = map[types.UID]placement.Reservation{c.pod("db-0").UID: {Group: "y", Node: "a1"}}
		})},
		{name: "ungated", want: "db-0=y", build: oneMember(func(c *cluster) {
			c.pin("db-0", "y")
			c.pod("db-0").Annotations = map[string]string{v1alpha1.AnnotationAssigned: "digest"}
		})},
		{name: "bound", build: oneMember(func(c *cluster) { c.run("db-0", "a1", "z") }), want: "db-0=z"},
		{name: "a volume", build: oneMember(func(c *cluster) { c.disk("db-0", "") }), want: "db-0=x"},
		{name: "a selected node", build: oneMember(func(c *cluster) { c.claim("data-db-0").Annotations[selectedNode] = "a1" }), want: "db-0=x"},
		{name: "scaled away unsettled", build: oneMember(func(c *cluster) { c.plan(); c.set("db", 0) }), want: ""},
		{name: "scaled away with a disk that no record shows yet", want: "db-0=x", build: oneMember(func(c *cluster) {
			c.plan()
			c.disk("db-0", "")
			c.set("db", 0)
		})},
		{name: "scaled away settled", build: oneMember(func(c *cluster) { c.settle("db-0", "y"); c.set("db", 0) }), want: "db-0=y"},
		{name: "rebuilt from claims", build: oneMember(func(c *cluster) { c.sets = nil; c.annotate("data-db-4", "db-4", "z") }), want: "db-4=z"},
		{name: "but not from a name that the schema refuses", build: oneMember(func(c *cluster) { c.annotate("data", "db-0 ", "z") }), want: "db-0=x?"},
		{name: "nor from another member's record", want: "db-0=x?", build: oneMember(func(c *cluster) {
			c.annotate("data-db-0", "old-0", "z")
			c.claim("data-db-0").Annotations[v1alpha1.AnnotationPolicy] = "old"
		})},
		{name: "other pods do not last", build: func(c *cluster) { c.schedule("p web-v1-p") }, want: ""},
		{name: "under stableNames all but a Deployment's do", want: "p=a", build: func(c *cluster) {
			c.spec.StableNames = true
			c.schedule("p web-v1-p")
			c.delete("p")
		}},
		{name: "another policy's pod is no member", want: "db-1=x?", build: oneMember(func(c *cluster) {
			c.set("db", 2)
			c.pod("db-0").Labels[v1alpha1.LabelPolicy] = "other"
		})},
	})
}

func TestPrecedence(t *testing.T) {
	ask := func(c *cluster) string {
		m := c.plan().Member("db-0")
		return m.Group + " recorded " + m.Recorded
	}
	recorded := func(build func(*cluster)) func(*cluster) {
		return oneMember(func(c *cluster) { c.settle("db-0", "z"); c.annotate("data-db-0", "db-0", "y"); build(c) })
	}
	runScenarios(t, ask, []scenario{
		{name: "the roster outlives the disk", build: recorded(func(c *cluster) { c.claims = nil }), want: "z recorded z"},
		{name: "claims outrank the roster", build: recorded(func(*cluster) {}), want: "y recorded y"},
		{name: "so does a user's bare annotation", want: "x recorded x", build: recorded(func(c *cluster) {
			c.claim("data-db-0").Annotations = map[string]string{v1alpha1.AnnotationGroup: "x"}
		})},
		{name: "an assignment outranks both", build: recorded(func(c *cluster) { c.assign("db-0", "x") }), want: "x recorded y"},
		{name: "it relabels no running pod", build: recorded(func(c *cluster) { c.assign("db-0", "x"); c.run("db-0", "a1", "y") }), want: "y recorded y"},
		{name: "it is recorded at the next bind", build: recorded(func(c *cluster) { c.assign("db-0", "x"); c.schedule("db-0") }), want: "x recorded x"},
		{name: "it imports a running pod", build: oneMember(func(c *cluster) { c.assign("db-0", "z"); c.run("db-0", "a1", "") }), want: "z recorded z"},
		{name: "an edited label moves no record", build: recorded(func(c *cluster) { c.run("db-0", "a1", "x") }), want: "x recorded y"},
	})
}

func TestGone(t *testing.T) {
	ask := func(c *cluster) string {
		c.settle("db-0", "x")
		return fmt.Sprint(c.plan().Member("db-0").Forgettable())
	}
	runScenarios(t, ask, []scenario{
		{name: "wanted", build: oneMember(func(*cluster) {}), want: "false"},
		{name: "scaled away", build: oneMember(func(c *cluster) { c.set("db", 0) }), want: "true"},
		{name: "with its claim kept", build: oneMember(func(c *cluster) { c.set("db", 0); c.claim("data-db-0") }), want: "false"},
		{name: "its set is being deleted", build: oneMember(func(c *cluster) { c.set("db", 1).DeletionTimestamp = new(minute(9)) }), want: "true"},
	})
}

func TestMessagesIgnoreTheOrderOfClaims(t *testing.T) {
	c := newCluster("a1 b1")
	c.annotate("one", "p", "a")
	c.annotate("two", "p", "b")
	first := c.plan().Member("p").Wait
	slices.Reverse(c.claims)
	expect(t, "the reason", first, "~records group")
	expect(t, "the reason, in reverse", c.plan().Member("p").Wait, first)
}

func TestWorkloadOf(t *testing.T) {
	hash := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "abc"}
	for want, meta := range map[string]metav1.ObjectMeta{
		"Pod Pod":                           {Name: "db-0"},
		"StatefulSet/db StatefulSet/db":     {Name: "db-0", OwnerReferences: ownedBy("apps/v1", "StatefulSet", "db")},
		"StatefulSet/a-b StatefulSet/a-b":   {Name: "a-b-3", Labels: map[string]string{appsv1.StatefulSetPodNameLabel: "a-b-3"}},
		"ReplicaSet/web-abc Deployment/web": {Labels: hash, OwnerReferences: ownedBy("apps/v1", "ReplicaSet", "web-abc")},
		"ReplicaSet/web ReplicaSet/web":     {Labels: hash, OwnerReferences: ownedBy("apps/v1", "ReplicaSet", "web")},

		"StatefulSet.x.io/db StatefulSet.x.io/db": {Name: "db-0", OwnerReferences: ownedBy("x.io/v1", "StatefulSet", "db")},
	} {
		workload, family := facts.WorkloadOf(&corev1.Pod{ObjectMeta: meta})
		expect(t, "workload and family", string(workload+" "+family), want)
	}
}

func TestOwnClaims(t *testing.T) {
	ask := func(c *cluster) string {
		var names []string
		for _, claim := range c.plan().Members[0].Claims {
			names = append(names, claim.Name)
		}
		return strings.Join(names, " ")
	}
	mounts := func(c *cluster, name string) {
		mount(c.pod(name), "one", c.claim("single").Name)
		mount(c.pod(name), "many", "shared")
		c.claim("shared").Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		c.pod(name).Spec.Volumes = append(c.pod(name).Spec.Volumes, corev1.Volume{
			Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}},
		})
		c.claim(name + "-scratch")
	}
	runScenarios(t, ask, []scenario{
		{name: "a StatefulSet's are templated", build: func(c *cluster) { c.set("db", 1); mounts(c, "db-0") }, want: "data-db-0"},
		{name: "a stable name's are unshared and lasting", build: func(c *cluster) { c.spec.StableNames = true; mounts(c, "p") }, want: "single"},
		{name: "other pods have none", build: func(c *cluster) { mounts(c, "p") }, want: ""},
	})
}

func TestPodReadiness(t *testing.T) {
	scheduled := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: minute(2)}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: minute(3)}
	for want, conditions := range map[string][]corev1.PodCondition{"false 1": nil, "false 2": {scheduled}, "true 3": {scheduled, ready}} {
		pod := newCluster("").pod("p")
		pod.Status.Conditions = conditions
		facts := facts.PodOf(pod, "db")
		expect(t, "Ready and its minute", fmt.Sprint(facts.Ready, facts.ReadyChanged.Minute()), want)
	}
}

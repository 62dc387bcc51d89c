package upgrade

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

var capture = flag.String("capture", "", "save what this tree's scheduler stores as testdata/`RELEASE`.yaml")

// TestCapture leaves groups and seeds that a scheduler would not choose afresh,
// so that only one that reads the records can keep them.
func TestCapture(t *testing.T) {
	if *capture == "" {
		t.Skip("-capture is for a release")
	}
	e := startCluster(t)
	proxy, err := e.Cluster.StartProxy()
	e.Must(err)
	scheduler := startScheduler(t, e, proxy)
	e.AddZones(2, "a", "b", "c")
	aliased := []v1alpha1.Group{{Name: "left"}, {Name: "right"}}
	afterReady := &v1alpha1.Seeds{Mode: v1alpha1.SeedAfterReady, UnreadySeconds: 3600}
	specs := map[string]v1alpha1.IsolationPolicySpec{
		"zonal": {Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}, Groups: []v1alpha1.Group{
			{Name: "rack1", Zones: []v1alpha1.Name{"a"}}, {Name: "rack2", Zones: []v1alpha1.Name{"b"}},
		}},
		"ring":     {Seeds: afterReady, Groups: aliased},
		"diskless": {Seeds: afterReady, Groups: aliased},
		"founding": {Seeds: afterReady, Groups: aliased},
	}
	for name, spec := range specs {
		e.CreatePolicy(name, spec)
	}
	e.CreateStatefulSet(cluster.Workload{Name: "zonal", Policy: "zonal", Replicas: 5, Disk: cluster.ZonalClass})
	e.CreateStatefulSet(cluster.Workload{Name: "ring", Policy: "ring", Replicas: 3, Disk: cluster.LocalClass})
	e.CreateStatefulSet(cluster.Workload{Name: "diskless", Policy: "diskless", Replicas: 2})
	e.CreateStatefulSet(cluster.Workload{Name: "defaulted", Replicas: 3})
	e.CreateStatefulSet(cluster.Workload{Name: "founding", Policy: "founding", Replicas: 2, Disk: cluster.ZonalClass})
	pods := e.WaitBound(15)
	e.SetReady(true, pods.Where(func(pod *corev1.Pod) bool { return policyOf(pod) != "founding" }).Names()...)

	// This leaves an absent member, and has the later ordinals hold the seeds.
	e.Scale("zonal", 4)
	pods = e.WaitBound(14)
	e.DeletePods("zonal-0", "zonal-1")
	e.WaitPods(func(now cluster.Pods) error { return replaced(pods, now, "zonal-0", "zonal-1") })
	e.SetReady(true, "zonal-0", "zonal-1")
	for name := range specs {
		e.EditPolicy(name, func(spec *v1alpha1.IsolationPolicySpec) { slices.Reverse(spec.Groups) })
	}

	for _, name := range []string{"zonal", "ring", "diskless", "statefulset-defaulted"} {
		e.WaitCondition(name, v1alpha1.ConditionSeeded, metav1.ConditionTrue)
	}
	e.WaitPolicy("founding", func(policy *v1alpha1.IsolationPolicy) error {
		if founder := policy.Status.Founder; founder == nil || !founder.Bound {
			return fmt.Errorf("the founder is %v", founder)
		}
		return nil
	})
	for _, pod := range []string{"ring-0", "ring-1", "ring-2"} {
		e.Eventually(func() error {
			return same("was-ready of "+pod, e.Claim(pod).Annotations[v1alpha1.AnnotationWasReady], "true")
		})
	}
	stallARollout(e, proxy)
	// A scheduler that is told to stop withdraws its passes.
	scheduler.Kill()
	text, err := yaml.Marshal(takeSnapshot(t, e))
	e.Must(err)
	header := fmt.Sprintf("# What release %s stored. TestCapture wrote this file: do not edit it.\n", *capture)
	e.Must(os.WriteFile("testdata/"+*capture+".yaml", append([]byte(header), text...), 0o644))
}

// stallARollout leaves a policy with its canary done, one member of the next
// batch starting, and a pass out for the other.
func stallARollout(e *cluster.Env, proxy *cluster.Proxy) {
	e.CreatePolicy(rolling, v1alpha1.IsolationPolicySpec{
		Disruption: &v1alpha1.Disruption{MaxUnavailable: new(intstr.FromString("100%"))}, Rollout: &v1alpha1.Rollout{},
		Survive: &v1alpha1.Survive{TopologyKey: corev1.LabelTopologyZone}, ScaleIn: v1alpha1.ScaleInEven,
	})
	e.WaitCondition(rolling, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
	e.CreateStatefulSet(cluster.Workload{Name: rolling, Policy: rolling, Replicas: 9, Disk: cluster.ZonalClass, OnDelete: true})
	pods := e.WaitBound(23).Where(isRolling)
	e.SetReady(true, pods.Names()...)
	e.WaitCondition(rolling, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	e.EditPolicy(rolling, func(spec *v1alpha1.IsolationPolicySpec) { spec.Joining = v1alpha1.JoiningOneAtATime })

	proxy.Inject(cluster.Rule{Namespace: namespace, Resource: "pods/eviction", Name: "rolling-6", Action: cluster.Hold})
	e.EditStatefulSet(rolling, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = nextImage })
	e.WaitPods(func(now cluster.Pods) error { return replaced(pods, now, "rolling-0") })
	e.SetReady(true, "rolling-0")
	e.WaitPods(func(now cluster.Pods) error { return replaced(pods, now, "rolling-3") })
	e.WaitPolicy(rolling, func(policy *v1alpha1.IsolationPolicy) error {
		return same("the turn", policy.Status.Disruption,
			&v1alpha1.DisruptionStatus{Group: "a", Down: []string{"rolling-3"}, Passes: []string{"rolling-6"}})
	})
}

package kubectl

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/test/cluster"
)

func TestPlanCountsFreeVolumes(t *testing.T) {
	env, p := newEnv(t)
	class := env.CreateClass(cluster.Class{Static: true})
	for i, node := range env.AddZones(4, "a")["a"] {
		env.AddLocalVolumes(class, node, []int{0, 2, 1, 2}[i])
	}
	p.stdin = policyYAML("[{name: r1}, {name: r2}]") + "---\n" + strings.Replace(setYAML(env, 6), cluster.ZonalClass, class, 1)
	p.want("plan -f -", 3, "1 of 6 members would wait", "have no disk to give")

	// Two groups would race for the last host, so only one has a certain outcome.
	p.stdin = strings.Replace(p.stdin, ", {name: r2}", "", 1)
	p.want("plan -f -", 3, "1 of 6 members would wait", "have no disk to give")
	env.Must(shared.Apply(t.Context(), env.Namespace, []byte(p.stdin)))
	env.WaitReady(5)
}

func TestPlanReadsAnInTreeVolumeAsItsDriverDoes(t *testing.T) {
	env, p := newEnv(t)
	env.AddNodes(1, cluster.Node{Zone: "b", Labels: map[string]string{"topology.gke.io/zone": "b"}})
	class := env.CreateClass(cluster.Class{Static: true})
	claim := cluster.Workload{Disk: class}.StatefulSet().Spec.VolumeClaimTemplates[0]
	claim.Name = cluster.ClaimName("db-0")
	claim.Spec.VolumeName = env.AddVolume(corev1.PersistentVolumeSpec{
		StorageClassName:       class,
		NodeAffinity:           cluster.VolumeAffinity(corev1.LabelFailureDomainBetaZone, "b"),
		PersistentVolumeSource: corev1.PersistentVolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "db"}},
	})
	_, err := shared.Client.CoreV1().PersistentVolumeClaims(env.Namespace).Create(t.Context(), &claim, metav1.CreateOptions{})
	env.Must(err)

	p.stdin = policyYAML("[{name: r1, zones: [b]}]") + "---\n" + setYAML(env, 1)
	p.want("plan -f -", 0, "db-0 r1 - Returns")
}

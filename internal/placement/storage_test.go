package placement_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const noProvisioner = "kubernetes.io/no-provisioner"

func space(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

// class makes the default class, named disk, which waits for the pod.
func (c *cluster) class(provisioner string) *storagev1.StorageClass {
	c.classes = append(c.classes, &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: "disk", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:       provisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	return c.classes[len(c.classes)-1]
}

// staticDisks makes the default class static, with so many volumes on each node in turn.
func (c *cluster) staticDisks(counts ...int) {
	c.class(noProvisioner)
	c.freeDisks = map[string]int{}
	for i, n := range counts {
		c.freeDisks[c.nodes[i].Name] = n
	}
}

func freeVolume(node string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: "disk", Capacity: space("1Gi"), NodeAffinity: &corev1.VolumeNodeAffinity{Required: selector(hostKey, node)},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
	}
}

func (c *cluster) capacity(node, size string) *storagev1.CSIStorageCapacity {
	c.capacities = append(c.capacities, &storagev1.CSIStorageCapacity{
		StorageClassName: "disk", Capacity: new(resource.MustParse(size)),
		NodeTopology: &metav1.LabelSelector{MatchLabels: map[string]string{hostKey: node}},
	})
	return c.capacities[len(c.capacities)-1]
}

func (c *cluster) needsFreeDisk(member string) bool {
	return c.freeDisks != nil && c.diskOf(member) == ""
}

func (c *cluster) takeFreeDisk(member, node string) {
	if c.needsFreeDisk(member) {
		c.freeDisks[node]--
		c.disk(member, node)
	}
}

func (c *cluster) storage() *facts.Storage {
	if len(c.classes) == 0 {
		return nil
	}
	objects := facts.StorageObjects{Classes: c.classes, Drivers: []*storagev1.CSIDriver{
		{ObjectMeta: metav1.ObjectMeta{Name: "tracked"}, Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}},
	}}
	for _, capacity := range c.capacities {
		objects.Capacities = append(objects.Capacities, facts.CapacityOf(capacity))
	}
	for _, volume := range c.volumes {
		objects.Volumes = append(objects.Volumes, facts.VolumeOf(volume))
	}
	for node, n := range c.freeDisks {
		for range n {
			objects.Volumes = append(objects.Volumes, facts.VolumeOf(freeVolume(node)))
		}
	}
	return facts.NewStorage(objects)
}

func TestWhichNodesHaveADiskToGive(t *testing.T) {
	ask := func(c *cluster) string {
		c.set("db", 2)
		plan := c.plan()
		var nodes []string
		for _, node := range c.nodes {
			if !plan.LacksDisks(plan.Member("db-0"), node.Name) {
				nodes = append(nodes, node.Name)
			}
		}
		return strings.Join(nodes, " ")
	}
	claim := func(c *cluster) *corev1.PersistentVolumeClaimSpec {
		return &c.set("db", 2).Spec.VolumeClaimTemplates[0].Spec
	}
	// a1 has a volume that fits, and b1 one that was edited.
	edited := func(edit func(*corev1.PersistentVolume)) func(*cluster) {
		return func(c *cluster) {
			c.staticDisks(1)
			claim(c).Resources.Requests = space("1Gi")
			c.volumes = append(c.volumes, freeVolume("b1"))
			edit(c.volumes[0])
		}
	}
	tracked := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.class("tracked")
			claim(c).Resources.Requests = space("2Gi")
			build(c)
		}
	}
	runScenarios(t, ask, []scenario{
		{name: "any, if the classes are unknown", build: func(*cluster) {}, want: "a1 b1 c1"},
		{name: "any, with a provisioner", build: func(c *cluster) { c.class("csi") }, want: "a1 b1 c1"},
		{name: "those with a free volume", build: edited(func(*corev1.PersistentVolume) {}), want: "a1 b1"},
		{name: "that is large enough", build: edited(func(v *corev1.PersistentVolume) { v.Spec.Capacity = space("1Mi") }), want: "a1"},
		{name: "of the class", build: edited(func(v *corev1.PersistentVolume) { v.Spec.StorageClassName = "other" }), want: "a1"},
		{name: "of the mode", build: edited(func(v *corev1.PersistentVolume) { v.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }), want: "a1"},
		{name: "not released", build: edited(func(v *corev1.PersistentVolume) { v.Status.Phase = corev1.VolumeReleased }), want: "a1"},
		{name: "not promised", build: edited(func(v *corev1.PersistentVolume) { v.Spec.ClaimRef = &corev1.ObjectReference{Name: "x"} }), want: "a1"},
		{name: "that the claim selects", want: "b1", build: func(c *cluster) {
			edited(func(v *corev1.PersistentVolume) { v.Labels = map[string]string{"kind": "ssd"} })(c)
			claim(c).Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"kind": "ssd"}}
		}},
		{name: "one for each claim", want: "b1", build: func(c *cluster) {
			c.staticDisks(1, 2)
			set := c.set("db", 2)
			set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "wal"}})
		}},
		{name: "that no reserved member has taken", want: "b1", build: func(c *cluster) {
			c.staticDisks(1, 1)
			c.set("db", 2)
			c.reserved = map[types.UID]placement.Reservation{c.pod("db-1").UID: {Group: "a", Node: "a1"}}
		}},
		{name: "any, for a claim of another class", want: "a1 b1 c1", build: func(c *cluster) {
			c.staticDisks(1)
			claim(c).StorageClassName = new("other")
		}},
		{name: "by the newest default class", want: "a1 b1 c1", build: func(c *cluster) {
			c.staticDisks(1)
			newer := c.class("csi")
			newer.Name, newer.CreationTimestamp = "newer", minute(1)
		}},
		{name: "those in allowedTopologies", want: "b1 c1", build: func(c *cluster) {
			c.class("csi").AllowedTopologies = []corev1.TopologySelectorTerm{{
				MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zoneKey, Values: []string{"b", "c"}}},
			}}
		}},
		{name: "those with capacity", build: tracked(func(c *cluster) { c.capacity("a1", "1Gi"); c.capacity("b1", "2Gi") }), want: "b1"},
		{name: "for one volume", build: tracked(func(c *cluster) { c.capacity("a1", "9Gi").MaximumVolumeSize = new(resource.MustParse("1Gi")) }), want: ""},
		{name: "which may be everywhere", build: tracked(func(c *cluster) { c.capacity("", "2Gi").NodeTopology = &metav1.LabelSelector{} }), want: "a1 b1 c1"},
		{name: "or nowhere", build: tracked(func(c *cluster) { c.capacity("", "2Gi").NodeTopology = nil }), want: ""},
	})
}

func TestWhoMayGetAFreedVolume(t *testing.T) {
	ask := func(c *cluster) string {
		var names []string
		plan := c.plan()
		for _, m := range plan.Members {
			if plan.MayGetFreedVolume(m) {
				names = append(names, m.Name)
			}
		}
		return strings.Join(names, " ")
	}
	freed := func(edit func(*cluster, *corev1.PersistentVolume)) func(*cluster) {
		return func(c *cluster) {
			c.class("csi")
			c.set("db", 3)
			volume := freeVolume("b1")
			volume.Annotations = map[string]string{"pv.kubernetes.io/provisioned-by": "csi"}
			c.volumes = append(c.volumes, volume)
			edit(c, volume)
		}
	}
	type volume = corev1.PersistentVolume
	runScenarios(t, ask, []scenario{
		{name: "one whose group can reach it", build: freed(func(*cluster, *volume) {}), want: "db-1"},
		{name: "or whose claim waits", build: freed(func(c *cluster, _ *volume) { c.pod("db-1") }), want: "db-1"},
		{name: "any, if groups share nodes", build: freed(func(c *cluster, _ *volume) { c.groups("x y z") }), want: "db-0 db-1 db-2"},
		{name: "not one that has a volume", build: freed(func(c *cluster, _ *volume) { c.disk("db-1", "b") })},
		{name: "nor one that is getting a new one", build: freed(func(c *cluster, _ *volume) { c.claim("data-db-1").Annotations[selectedNode] = "b1" })},
		{name: "none if it is only released", build: freed(func(_ *cluster, v *volume) { v.Status.Phase = corev1.VolumeReleased })},
		{name: "or does not fit", build: freed(func(_ *cluster, v *volume) { v.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) })},
		{name: "or was made for a pool", build: freed(func(c *cluster, _ *volume) { c.classes[0].Provisioner = noProvisioner })},
	})
}

func TestDisksCountAsSeats(t *testing.T) {
	runScenarios(t, askAllowed("db-0"), []scenario{
		{name: "another group's only host with disks", build: func(c *cluster) { c.groups("x y=a,b"); c.set("db", 2); c.staticDisks(0, 1, 1) }, want: "a1 c1"},
		{name: "the one host that has enough for another group", nodes: "a1 a2 a3 a4", want: "a2 a3 a4", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 6)
			c.staticDisks(3, 1, 1, 1)
			c.pin("db-0", "x")
			c.run("db-2", "a2", "x")
			c.takeFreeDisk("db-2", "a2")
		}},
		{name: "capacity", want: "a1 c1", build: func(c *cluster) {
			c.groups("x y=a,b")
			c.class("tracked")
			c.set("db", 4).Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = space("1Gi")
			c.claim("data-db-0").Spec.Resources.Requests = space("1Gi")
			c.capacity("a1", "1Gi")
			c.capacity("b1", "2Gi")
			c.capacity("c1", "2Gi")
		}},
	})
}

func TestPlacesOfVolumes(t *testing.T) {
	affinity := func(required *corev1.NodeSelector, edits ...func(*cluster, *corev1.PersistentVolume)) func(*cluster) {
		return twoGroups(func(c *cluster) {
			volume := c.disk("db-1", "a")
			volume.Spec.NodeAffinity.Required = required
			for _, edit := range edits {
				edit(c, volume)
			}
		})
	}
	label := func(key, value string) func(*cluster) {
		return affinity(selector(key, value), func(c *cluster, _ *corev1.PersistentVolume) { c.node("a1").Labels[key] = value })
	}
	byName := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: selector("metadata.name", "a1").NodeSelectorTerms[0].MatchExpressions,
	}}}
	// With a1 taken by the other group, only a disk that is tied to it outranks isolation.
	tied := func(c *cluster) string {
		c.run("db-0", "a1", "x")
		return fmt.Sprint(c.allowed("db-1") == "a1")
	}
	runScenarios(t, tied, []scenario{
		{name: "a location is no host", build: label("csi.hetzner.cloud/location", "fsn1"), want: "false"},
		{name: "nor is a rack", build: label("example.com/rack", "r1"), want: "false"},
		{name: "a driver's node key is", build: label("openebs.io/nodeid", "7"), want: "true"},
		{name: "so is any key with a node's name", build: label("example.com/machine", "a1"), want: "true"},
		{name: "and a field", build: affinity(byName), want: "true"},
		{name: "a rack is a domain under rack isolation", want: "true", build: func(c *cluster) {
			label("example.com/rack", "r1")(c)
			c.spec.Isolation.TopologyKey = "example.com/rack"
		}},
	})
	inTree := func(source corev1.PersistentVolumeSource, driverKey string) func(*cluster) {
		return affinity(selector(corev1.LabelFailureDomainBetaZone, "b"), func(c *cluster, v *corev1.PersistentVolume) {
			v.Spec.PersistentVolumeSource, c.node("b1").Labels[driverKey] = source, "b"
		})
	}
	ebs := corev1.PersistentVolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://b/vol-1"}}
	gce := corev1.PersistentVolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "disk"}}
	runScenarios(t, askAllowed("db-1"), []scenario{
		{name: "a field is enforced", build: affinity(byName), want: "a1"},
		{name: "an in-tree EBS volume", build: inTree(ebs, "topology.ebs.csi.aws.com/zone"), want: "b1"},
		{name: "an in-tree GCE volume", build: inTree(gce, "topology.gke.io/zone"), want: "b1"},
		{name: "on a node that has not migrated", build: inTree(ebs, corev1.LabelFailureDomainBetaZone), want: "b1"},
		{name: "other volumes are not translated", build: inTree(corev1.PersistentVolumeSource{}, "topology.gke.io/zone"), want: "~can mount claim"},
	})
}

func TestGatesAndVolumes(t *testing.T) {
	ask := func(c *cluster) string {
		c.set("db", 1)
		if wait := c.ungate("db-0"); wait != "" {
			return "waits: " + wait
		}
		return c.pod("db-0").Labels[v1alpha1.LabelRequestedGroup]
	}
	inZoneZ := func(groups string) func(*cluster) {
		return func(c *cluster) { c.groups(groups); c.disk("db-0", "z") }
	}
	immediate := func(c *cluster) { c.class("csi").VolumeBindingMode = new(storagev1.VolumeBindingImmediate) }
	runScenarios(t, ask, []scenario{
		{name: "a listed zone with no node", build: inZoneZ("x=a y=z"), want: "y"},
		{name: "a discovered one", build: inZoneZ(""), want: "z"},
		{name: "groups that cover every node", build: inZoneZ("x y"), want: "x"},
		{name: "no group's zone", build: inZoneZ("x=a y=b"), want: "~no group covers"},
		{name: "groups that say nothing of zones", build: inZoneZ("x=a1 y=b1"), want: "~no group covers"},
		{name: "a driver's key for the zone", want: "y", build: func(c *cluster) {
			c.groups("x=a y=z")
			c.disk("db-0", "z").Spec.NodeAffinity.Required = selector("topology.ebs.csi.aws.com/zone", "z")
		}},
		{name: "a zone with nodes of another pool only", want: "y", build: func(c *cluster) {
			c.groups("x=a y=b")
			c.spec.NodePlacement.NodeSelector, c.node("a1").Labels["pool"] = v1alpha1.Labels{"pool": "db"}, "db"
			c.disk("db-0", "b")
		}},
		{name: "no new node has a local disk", build: func(c *cluster) { c.groups("x y"); c.disk("db-0", "z1") }, want: "~no group covers"},
		{name: "a class that waits", build: func(c *cluster) { c.class("csi") }, want: "a"},
		{name: "a volume that is kept for the claim by name", want: "c", build: func(c *cluster) {
			c.class(noProvisioner)
			c.volumes = append(c.volumes, freeVolume("c1"))
			c.volumes[0].Spec.ClaimRef = &corev1.ObjectReference{Name: "data-db-0"}
		}},
		{name: "an Immediate class", build: immediate, want: `~claim "data-db-0" has no volume yet`},
		{name: "once it has made the volume", build: func(c *cluster) { immediate(c); c.disk("db-0", "c") }, want: "c"},
		{name: "no class at all", build: func(c *cluster) { c.class("csi").Annotations = nil }, want: "~has no volume yet"},
	})
}

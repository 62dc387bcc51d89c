package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	zoneKey = corev1.LabelTopologyZone
	hostKey = corev1.LabelHostname
)

func minute(n int) metav1.Time { return metav1.Date(2026, 1, 1, 0, n, 0, 0, time.UTC) }

// cluster holds the objects of one policy, named db.
type cluster struct {
	spec    v1alpha1.IsolationPolicySpec
	nodes   []*corev1.Node
	sets    []*appsv1.StatefulSet
	pods    []*corev1.Pod
	claims  []*corev1.PersistentVolumeClaim
	volumes []*corev1.PersistentVolume
	classes []*storagev1.StorageClass
	// capacities are published by the driver "tracked".
	capacities []*storagev1.CSIStorageCapacity
	// freeDisks counts each node's static volumes. If it is nil, the default class is not static.
	freeDisks map[string]int
	// seats holds how many pods a node fits, where that is not defaultSeats.
	seats        map[string]int
	defaultSeats int

	roster   []v1alpha1.Member
	dealt    map[types.UID]string
	reserved map[types.UID]placement.Reservation
	serial   int
}

// newCluster has nodes such as "a1 a2 b1". A name starts with its zone.
func newCluster(nodes string) *cluster {
	c := &cluster{seats: map[string]int{}, defaultSeats: 100}
	c.addNodes(nodes)
	return c
}

func (c *cluster) addNodes(names string) {
	for name := range strings.FieldsSeq(names) {
		c.nodes = append(c.nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{hostKey: name, zoneKey: name[:1]}},
		})
	}
}

func (c *cluster) node(name string) *corev1.Node {
	return c.nodes[slices.IndexFunc(c.nodes, func(n *corev1.Node) bool { return n.Name == name })]
}

func (c *cluster) removeZone(zone string) {
	c.nodes = slices.DeleteFunc(c.nodes, func(n *corev1.Node) bool { return n.Labels[zoneKey] == zone })
}

// groups lists groups such as "r1 r2=a r3=a1,b1": every node, a zone, or hosts.
func (c *cluster) groups(list string, caps ...int32) {
	c.spec.Groups = nil
	for i, word := range strings.Fields(list) {
		name, where, _ := strings.Cut(word, "=")
		g := v1alpha1.Group{Name: v1alpha1.Name(name)}
		for value := range strings.SplitSeq(where, ",") {
			if len(value) == 1 {
				g.Zones = append(g.Zones, v1alpha1.Name(value))
			} else if value != "" {
				g.Hostnames = append(g.Hostnames, v1alpha1.Name(value))
			}
		}
		if len(caps) > 0 {
			g.NumInstances = caps[i]
		}
		c.spec.Groups = append(c.spec.Groups, g)
	}
}

func (c *cluster) assign(member, group string) {
	c.spec.Assignments = map[string]v1alpha1.Name{member: v1alpha1.Name(group)}
}

// set creates or scales a StatefulSet.
func (c *cluster) set(name string, replicas int) *appsv1.StatefulSet {
	set := c.setNamed(name)
	if set == nil {
		set = &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
		set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: "db", "app": name}
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
		c.sets = append(c.sets, set)
	}
	set.Spec.Replicas = ptr.To(int32(replicas))
	return set
}

func (c *cluster) setNamed(name string) *appsv1.StatefulSet {
	if i := slices.IndexFunc(c.sets, func(s *appsv1.StatefulSet) bool { return s.Name == name }); i >= 0 {
		return c.sets[i]
	}
	return nil
}

// repel gives a set's pods anti-affinity to each other.
func repel(set *appsv1.StatefulSet) {
	set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			TopologyKey: hostKey, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": set.Name}},
		}},
	}}
}

func ownedBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: ptr.To(true)}}
}

func mount(pod *corev1.Pod, volume, claim string) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
		Name: volume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	})
}

// pod returns the named pod, creating it if need be: db-0 of a StatefulSet,
// web-v1-x of a Deployment's revision, and any other with no owner.
func (c *cluster) pod(name string) *corev1.Pod {
	if i := slices.IndexFunc(c.pods, func(p *corev1.Pod) bool { return p.Name == name }); i >= 0 {
		return c.pods[i]
	}
	c.serial++
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelPolicy: "db"}}}
	parts := strings.Split(name, "-")
	if set := c.setNamed(parts[0]); set != nil {
		template := set.Spec.Template.DeepCopy()
		pod.Labels, pod.Spec, pod.OwnerReferences = template.Labels, template.Spec, ownedBy("apps/v1", "StatefulSet", set.Name)
		mount(pod, "data", c.claim("data-"+name).Name)
	} else if len(parts) == 3 {
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = parts[1]
		pod.OwnerReferences = ownedBy("apps/v1", "ReplicaSet", parts[0]+"-"+parts[1])
	}
	pod.Name, pod.UID, pod.CreationTimestamp = name, types.UID(fmt.Sprint(c.serial)), minute(c.serial)
	c.pods = append(c.pods, pod)
	return pod
}

func (c *cluster) create(names string) {
	for name := range strings.FieldsSeq(names) {
		c.pod(name)
	}
}

func (c *cluster) delete(names string) {
	c.pods = slices.DeleteFunc(c.pods, func(p *corev1.Pod) bool { return slices.Contains(strings.Fields(names), p.Name) })
}

// run binds a pod. With no group, another scheduler did.
func (c *cluster) run(name, node, group string) {
	pod := c.pod(name)
	if pod.Spec.NodeName = node; group != "" {
		pod.Labels[v1alpha1.LabelGroup] = group
	}
}

func (c *cluster) pin(name, group string) { c.pod(name).Labels[v1alpha1.LabelRequestedGroup] = group }

func (c *cluster) settle(name, group string) {
	set, _, _ := strings.Cut(name, "-")
	c.roster = append(c.roster, v1alpha1.Member{Name: name, Group: group, Workload: "StatefulSet/" + set, Settled: true})
}

// claim returns the named claim, creating it, after the policy, if need be.
func (c *cluster) claim(name string) *corev1.PersistentVolumeClaim {
	if i := slices.IndexFunc(c.claims, func(p *corev1.PersistentVolumeClaim) bool { return p.Name == name }); i >= 0 {
		return c.claims[i]
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: minute(1), Annotations: map[string]string{}}}
	c.claims = append(c.claims, claim)
	return claim
}

func selector(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}
}

// disk gives a member a volume, older than the policy, in a zone, on a host, or anywhere.
func (c *cluster) disk(member, where string) *corev1.PersistentVolume {
	claim := c.claim("data-" + member)
	claim.Spec.VolumeName, claim.CreationTimestamp = "pv-"+member, minute(-1)
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}}
	if len(where) == 1 {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: selector(zoneKey, where)}
	} else if where != "" {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: selector(hostKey, where)}
	}
	c.volumes = append(c.volumes, volume)
	return volume
}

func (c *cluster) annotate(claim, member, group string) {
	set, _, _ := strings.Cut(member, "-")
	c.claim(claim).Annotations = map[string]string{
		v1alpha1.AnnotationMember: member, v1alpha1.AnnotationGroup: group,
		v1alpha1.AnnotationPolicy: "db", v1alpha1.AnnotationWorkload: "StatefulSet/" + set,
	}
}

func (c *cluster) removeDisk(member string) {
	c.claims = slices.DeleteFunc(c.claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == "data-"+member })
	c.volumes = slices.DeleteFunc(c.volumes, func(volume *corev1.PersistentVolume) bool { return volume.Name == "pv-"+member })
}

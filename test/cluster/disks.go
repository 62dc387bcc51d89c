package cluster

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// The storage classes. Both wait for the first consumer.
const (
	// ZonalClass is the default. Its disks are reached from one zone, or from
	// everywhere if the selected node has no zone.
	ZonalClass = "zonal"
	// LocalClass's disks are reached from one node.
	LocalClass = "local"
)

const (
	diskDriver             = "disks.test.bulkhead.dev"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

// Disks plays a CSI provisioner: it makes a volume where the scheduler asks
// for one, and deletes it once its claim is gone.
type Disks struct {
	client                 kubernetes.Interface
	claims                 listers.PersistentVolumeClaimLister
	volumes                listers.PersistentVolumeLister
	provisioner, reclaimer *loop

	mu   sync.Mutex
	held map[string]bool // by namespace
}

func newDisks(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory) (*Disks, error) {
	for _, name := range []string{ZonalClass, LocalClass} {
		_, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{
				"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(name == ZonalClass),
			}},
			Provisioner:       diskDriver,
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
	}
	claims, volumes := factory.Core().V1().PersistentVolumeClaims(), factory.Core().V1().PersistentVolumes()
	d := &Disks{client: client, claims: claims.Lister(), volumes: volumes.Lister(), held: map[string]bool{}}
	var err error
	if d.provisioner, err = newLoop(claims.Informer(), d.provision); err != nil {
		return nil, err
	}
	d.reclaimer, err = newLoop(volumes.Informer(), d.reclaim)
	return d, err
}

// Hold stops provisioning in a namespace, which keeps its pods in PreBind.
func (d *Disks) Hold(namespace string, hold bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.held[namespace] = hold
	d.provisioner.revisit(cache.NamespaceIndex, namespace)
}

// Disk describes a claim that has its volume before any pod uses it.
type Disk struct {
	// Claim is the claim's name; see [ClaimName].
	Claim string
	// Zone makes it a zonal disk, or Node a local one.
	Zone, Node  string
	Annotations map[string]string
}

// Create makes a claim and its volume, and waits until they are bound.
func (d *Disks) Create(ctx context.Context, namespace string, disk Disk) error {
	class, key, value := ZonalClass, corev1.LabelTopologyZone, disk.Zone
	if disk.Node != "" {
		class, key, value = LocalClass, corev1.LabelHostname, disk.Node
	}
	claims := d.client.CoreV1().PersistentVolumeClaims(namespace)
	claim := newClaim(disk.Claim, class)
	claim.Annotations = disk.Annotations
	claim, err := claims.Create(ctx, claim, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if err := d.createVolume(ctx, claim, key, value); err != nil {
		return err
	}
	return Poll(ctx, Patience, func(ctx context.Context) error {
		claim, err := claims.Get(ctx, disk.Claim, metav1.GetOptions{})
		if err == nil && claim.Status.Phase != corev1.ClaimBound {
			err = fmt.Errorf("claim %s is %s", claim.Name, claim.Status.Phase)
		}
		return err
	})
}

func (d *Disks) isHeld(namespace string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.held[namespace]
}

func (d *Disks) provision(ctx context.Context, name cache.ObjectName) error {
	claim, err := d.claims.PersistentVolumeClaims(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	selected := claim.Annotations[selectedNodeAnnotation]
	if selected == "" || claim.Spec.VolumeName != "" || claim.Spec.StorageClassName == nil || d.isHeld(claim.Namespace) {
		return nil
	}
	node, err := d.client.CoreV1().Nodes().Get(ctx, selected, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// This is how a provisioner asks the scheduler to choose again.
		claim = claim.DeepCopy()
		delete(claim.Annotations, selectedNodeAnnotation)
		_, err = d.client.CoreV1().PersistentVolumeClaims(claim.Namespace).Update(ctx, claim, metav1.UpdateOptions{})
		return err
	} else if err != nil {
		return err
	}

	key := corev1.LabelTopologyZone
	if *claim.Spec.StorageClassName == LocalClass {
		key = corev1.LabelHostname
	} else if node.Labels[key] == "" {
		key = corev1.LabelFailureDomainBetaZone
	}
	if err := d.createVolume(ctx, claim, key, node.Labels[key]); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// createVolume makes a claim's volume, reached from the nodes that have a
// label, or from every node if the value is empty.
func (d *Disks) createVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, key, value string) error {
	name := "pvc-" + string(claim.UID)
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": diskDriver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              *claim.Spec.StorageClassName,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: name},
			},
		},
	}
	if value != "" {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}},
			}}},
		}}
	}
	_, err := d.client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})
	return err
}

func (d *Disks) reclaim(ctx context.Context, name cache.ObjectName) error {
	volume, err := d.volumes.Get(name.Name)
	if err != nil {
		return err
	}
	if volume.Status.Phase != corev1.VolumeReleased || volume.DeletionTimestamp != nil ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return d.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}

func newClaim(name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		},
	}
}

package index

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// volumeLinks is what the volumes say of how they came by their claims.
type volumeLinks struct {
	byVolume map[string]volumeLink
	// keptFor counts the volumes that are reserved for a claim by its name alone.
	keptFor map[types.NamespacedName]int
}

type volumeLink struct {
	seeds.Link
	// keptFor is empty unless the claimRef has no UID.
	keptFor types.NamespacedName
}

func newVolumeLinks() volumeLinks {
	return volumeLinks{byVolume: map[string]volumeLink{}, keptFor: map[types.NamespacedName]int{}}
}

// add takes in a volume, whose last version had the link before.
func (l volumeLinks) add(volume *corev1.PersistentVolume, before volumeLink) {
	link := volumeLink{Link: seeds.Link{Volume: volume.UID, Name: volume.Name}}
	if volume.Spec.ClaimRef != nil && metav1.HasAnnotation(volume.ObjectMeta, volumehelpers.AnnDynamicallyProvisioned) {
		link.Provisioned = volume.CreationTimestamp.Time
	}
	switch ref := volume.Spec.ClaimRef; {
	case ref == nil:
	case ref.UID == "":
		link.Named, link.keptFor = true, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		l.keptFor[link.keptFor]++
	case before.Named && before.Volume == volume.UID:
		// It may still have the annotation below, from an earlier claim.
		link.Named = true
	case metav1.HasAnnotation(volume.ObjectMeta, volumehelpers.AnnBoundByController):
		link.Matched = true
	default:
		link.Named = link.Provisioned.IsZero()
	}
	l.byVolume[volume.Name] = link
}

func (l volumeLinks) remove(volume string) {
	if claim := l.byVolume[volume].keptFor; l.keptFor[claim] > 1 {
		l.keptFor[claim]--
	} else {
		delete(l.keptFor, claim)
	}
	delete(l.byVolume, volume)
}

// noteReady remembers the pods and claims that are Ready now, so that the fact
// survives until it is written down.
func (x *Index) noteReady(p *policy, plan *placement.Plan) {
	pods, claims := make(map[types.UID]bool, len(p.readyPods)), make(map[types.UID]int, len(p.readyClaims))
	for _, m := range plan.Members {
		ready := m.Bound() && m.Pod.Ready
		if m.Pod != nil && remembersReady(plan.Policy.Spec) && (ready || p.readyPods[m.Pod.UID]) {
			pods[m.Pod.UID] = true
		}
		for _, claim := range m.Claims {
			count := p.readyClaims[claim.UID]
			if ready && m.MissingClaim == "" && seeds.RanOn(m.Pod.Pod, claim.PersistentVolumeClaim) {
				count = len(m.Claims)
			}
			record, volume := claim.RecordOf(m.Name), x.links.byVolume[claim.Spec.VolumeName].Volume
			written := record.WasReady == v1alpha1.WasReadyTrue && record.ReadyClaims == count &&
				volume != "" && record.ReadyVolume == volume
			if count > 0 && !written {
				claims[claim.UID] = count
			}
		}
	}
	p.readyPods, p.readyClaims = pods, claims
}

// noteBeforeChange is noteReady for a pod that may stop being Ready before any
// plan has seen it so. next is nil if the pod is going.
func (x *Index) noteBeforeChange(e *podEntry, next *corev1.Pod) {
	p := x.lookup(Key{Namespace: e.pod.Namespace, Name: e.policy})
	if !x.plannable(p) || !remembersReady(p.stored.Spec) || p.readyPods[e.pod.UID] || !e.facts().Ready {
		return
	}
	if next == nil || !facts.PodOf(next, e.policy).Ready {
		x.noteReady(p, x.currentPlan(p))
	}
}

func remembersReady(spec v1alpha1.IsolationPolicySpec) bool {
	return spec.Seeds != nil || spec.Joining == v1alpha1.JoiningOneAtATime
}

// storageOf gathers the evidence of what a member's disks hold.
func (x *Index) storageOf(p *policy, m *placement.Member) seeds.Storage {
	isKept := func(name string) bool {
		claim := p.ns.claims[name]
		return x.links.keptFor[types.NamespacedName{Namespace: p.key.Namespace, Name: name}] > 0 && (claim == nil || !claim.HasVolume())
	}
	storage := seeds.Storage{
		ClaimMissing: m.MissingClaim != "",
		VolumeKept:   len(x.links.keptFor) > 0 && slices.ContainsFunc(m.ClaimNames(), isKept),
		VolumeFreed:  p.plan.MayGetFreedVolume(m),
		PodWasReady:  m.Pod != nil && (p.readyPods[m.Pod.UID] || annotatedReady(m.Pod)),
	}
	for _, claim := range m.Claims {
		storage.Claims = append(storage.Claims, x.evidenceOf(p, m, claim))
	}
	return storage
}

func (x *Index) evidenceOf(p *policy, m *placement.Member, claim *facts.Claim) seeds.Claim {
	record, link := claim.RecordOf(m.Name), x.linkOf(claim)
	evidence := seeds.Claim{
		UID: claim.UID, Recorded: record.WasReady, ReadyVolume: record.ReadyVolume, ReadyClaims: record.ReadyClaims,
		Inherited: m.Inherited(claim), HasSource: claim.HasSource(),
		Volume: link.Volume, Origin: seeds.OriginOf(claim.PersistentVolumeClaim, link),
	}
	if count := p.readyClaims[claim.UID]; count > 0 {
		evidence.SeenReady, evidence.ReadyClaims = true, count
		evidence.ReadyVolume = cmp.Or(link.Volume, record.ReadyVolume)
	}
	return evidence
}

// linkOf returns the link of the volume that a claim names or, failing that, that names the claim.
func (x *Index) linkOf(claim *facts.Claim) seeds.Link {
	volume := x.volumes[claim.Spec.VolumeName]
	if !claim.HasVolume() {
		volume = x.prebound[claim.UID]
	}
	if volume == nil {
		return seeds.Link{}
	}
	link := x.links.byVolume[volume.Name].Link
	link.OnDemand = x.supply.current().MadeOnDemand(volume)
	return link
}

func annotatedReady(pod *facts.Pod) bool {
	return pod.Annotations[v1alpha1.AnnotationReadyUID] == string(pod.UID)
}

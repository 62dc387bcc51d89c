package index

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
)

func (x *Index) putClaim(claim *corev1.PersistentVolumeClaim, precedence precedence) {
	old := x.ensureNamespace(claim.Namespace).claims[claim.Name]
	if old != nil && !precedence.replaces(claim, old) {
		return
	}
	next := facts.ClaimOf(claim)
	if old != nil && old.UID == claim.UID {
		if next.SeenReady = old.SeenReady; recorded(next) {
			next.SeenReady = facts.Readiness{}
		}
	}
	x.replaceClaim(claim, next)
}

func (x *Index) dropClaim(claim *corev1.PersistentVolumeClaim) { x.replaceClaim(claim, nil) }

func (x *Index) replaceClaim(claim *corev1.PersistentVolumeClaim, next *facts.Claim) {
	ns, name := x.ensureNamespace(claim.Namespace), types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
	var left *policy
	if old := ns.claims[claim.Name]; old != nil {
		delete(ns.claims, claim.Name)
		x.unlinkVolume(old.Spec.VolumeName, name)
		left = ns.policies[old.Record.Policy]
	}
	if left != nil {
		delete(left.recorded, claim.Name)
		x.invalidatePlacement(left, StorageChanged)
	}
	if next != nil {
		ns.claims[claim.Name] = next
		if next.HasVolume() {
			x.claimsByVolume[next.Spec.VolumeName] = append(x.claimsByVolume[next.Spec.VolumeName], name)
		}
		if next.Record.Policy != "" {
			ns.ensurePolicy(next.Record.Policy).recorded[claim.Name] = next
		}
	}
	x.claimChanged(name)
	x.prune(ns, left)
}

func (x *Index) unlinkVolume(volume string, claim types.NamespacedName) {
	rest := slices.DeleteFunc(x.claimsByVolume[volume], func(other types.NamespacedName) bool { return other == claim })
	x.claimsByVolume[volume] = rest
	if len(rest) == 0 {
		delete(x.claimsByVolume, volume)
	}
}

// claimChanged outdates the plans that read a claim, or looked for it.
func (x *Index) claimChanged(claim types.NamespacedName) {
	ns := x.namespaces[claim.Namespace]
	if ns == nil {
		return
	}
	for _, p := range ns.policies {
		if p.plan != nil && p.claimNames == nil {
			p.claimNames = p.plan.ClaimNames()
		}
		if p.claimNames[claim.Name] || p.recorded[claim.Name] != nil {
			x.invalidatePlacement(p, StorageChanged)
		}
	}
}

func (x *Index) putVolume(volume *corev1.PersistentVolume) {
	next := facts.VolumeAfter(x.volumes[volume.Name], volume)
	x.dropVolume(volume)
	x.volumes[volume.Name] = next
	if next.Free() {
		x.supply.freeVolumes[volume.Name] = next
		x.supplyChanged(next.Class)
	}
	if next.PromisedTo.Name != "" {
		x.promised[next.PromisedTo] = next
	}
	if next.Claim != "" {
		x.prebound[next.Claim] = next
	}
	if ref := volume.Spec.ClaimRef; ref != nil {
		x.claimRefs[volume.Name] = types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		x.claimChanged(x.claimRefs[volume.Name])
	}
}

// dropVolume tells the claims on either side of the link, because a claim may
// name a volume that does not name it, and the other way round.
func (x *Index) dropVolume(volume *corev1.PersistentVolume) {
	if old := x.volumes[volume.Name]; old != nil && x.prebound[old.Claim] == old {
		delete(x.prebound, old.Claim)
	}
	if old := x.volumes[volume.Name]; old != nil && x.promised[old.PromisedTo] == old {
		delete(x.promised, old.PromisedTo)
		for _, other := range x.volumes {
			if other != old && other.PromisedTo == old.PromisedTo {
				x.promised[old.PromisedTo] = other
			}
		}
	}
	if old := x.supply.freeVolumes[volume.Name]; old != nil {
		delete(x.supply.freeVolumes, volume.Name)
		x.supplyChanged(old.Class)
	}
	x.claimChanged(x.claimRefs[volume.Name])
	for _, claim := range x.claimsByVolume[volume.Name] {
		x.claimChanged(claim)
	}
	delete(x.volumes, volume.Name)
	delete(x.claimRefs, volume.Name)
}

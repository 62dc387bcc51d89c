package index

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/test/testobjects"
)

func TestAVolumeThatWasReservedByNameStaysNamedOnceItIsBound(t *testing.T) {
	f := newFixture(t)
	put := func(ref *corev1.ObjectReference) *facts.Volume {
		f.putVolume(&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "local", UID: "1", Annotations: map[string]string{volumehelpers.AnnBoundByController: "yes"}},
			Spec:       corev1.PersistentVolumeSpec{ClaimRef: ref},
		})
		return f.volumes["local"]
	}
	byName, bound := &corev1.ObjectReference{Name: "data"}, &corev1.ObjectReference{Name: "data", UID: "claim"}
	for i, step := range []struct {
		ref   *corev1.ObjectReference
		named bool
		kept  int
	}{{bound, false, 0}, {byName, true, 1}, {bound, true, 0}, {nil, false, 0}, {bound, false, 0}} {
		if link := put(step.ref); link.Named != step.named || len(f.promised) != step.kept {
			t.Errorf("step %d: link %+v, kept %v", i, link, f.promised)
		}
	}
}

// The index sees each step of a binding, in which the volume is written first.
func TestARetainedVolumeCountsAtEveryStepOfItsBinding(t *testing.T) {
	for name, tc := range map[string]struct {
		before *corev1.ObjectReference
		// matched is true if the controller chooses the claim.
		matched bool
		want    seeds.Data
	}{
		"reserved by name": {&corev1.ObjectReference{Namespace: testobjects.Namespace, Name: "data"}, false, seeds.Unknown},
		"freed":            {nil, true, seeds.Pooled},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			claim := f.addMemberWithClaim()
			f.wantData(seeds.Empty)

			volume := retainedVolume(tc.before)
			f.putVolume(volume)
			f.wantData(tc.want)

			volume = retainedVolume(&corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID})
			if tc.matched {
				volume.Annotations[volumehelpers.AnnBoundByController] = "yes"
			}
			f.putVolume(volume)
			f.wantData(seeds.Unknown)

			f.bindClaim(claim, volume.Name)
			f.wantData(seeds.Unknown)
		})
	}
}

func TestAVolumeThatAClaimPassedOverDoesNotCount(t *testing.T) {
	for _, ref := range []*corev1.ObjectReference{{Namespace: testobjects.Namespace, Name: "data"}, nil} {
		f := newFixture(t)
		claim := f.addMemberWithClaim()
		f.putVolume(retainedVolume(ref))
		f.bindClaim(claim, "pvc-"+string(claim.UID))
		f.wantData(seeds.Empty)
	}
}

func TestReadinessThatNoPlanSawIsRemembered(t *testing.T) {
	readiness := func(status corev1.ConditionStatus) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.Now()}}
		}
	}
	for name, end := range map[string]func(*fixture, *corev1.Pod){
		"turns unready": func(f *fixture, pod *corev1.Pod) { f.putPod(f.Edited(pod, readiness(corev1.ConditionFalse)), ifNewer) },
		"is recreated": func(f *fixture, pod *corev1.Pod) {
			f.dropPod(pod)
			f.addPod("p", "data")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.putPolicy(f.Policy(`{"groups": [{"name": "a"}], "stableNames": true, "seeds": {"mode": "AfterReady", "perGroup": 1}}`, `{}`), ifNewer)
			claim := f.addMemberWithClaim()
			f.bindClaim(claim, "pvc-"+string(claim.UID))
			pod := f.Bound(f.lookup(f.key).pods["p"].pod, "n1", "a")
			f.putPod(pod, ifNewer)
			f.Deal(f.key)
			f.wantData(seeds.Empty)

			pod = f.Edited(pod, readiness(corev1.ConditionTrue))
			f.putPod(pod, ifNewer)
			end(f, pod)
			f.Deal(f.key)
			f.wantData(seeds.Whole)
		})
	}
}

func retainedVolume(ref *corev1.ObjectReference) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "old", UID: "old", Annotations: map[string]string{volumehelpers.AnnDynamicallyProvisioned: "csi"}},
		Spec:       corev1.PersistentVolumeSpec{StorageClassName: "disk", ClaimRef: ref},
		Status:     corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
	}
}

func (f *fixture) addMemberWithClaim() *corev1.PersistentVolumeClaim {
	f.putClass(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Provisioner: "csi"})
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data"), Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("disk")}}
	claim.CreationTimestamp = metav1.NewTime(f.clock.Now())
	f.putClaim(claim, ifNewer)
	f.addPod("p", claim.Name)
	return claim
}

func (f *fixture) bindClaim(claim *corev1.PersistentVolumeClaim, volume string) {
	claim = claim.DeepCopy()
	claim.ResourceVersion, claim.Spec.VolumeName = f.NextVersion(), volume
	claim.Annotations = map[string]string{volumehelpers.AnnBoundByController: "yes"}
	claim.Status.Phase = corev1.ClaimBound
	f.putClaim(claim, ifNewer)
}

func (f *fixture) wantData(want seeds.Data) {
	f.T.Helper()
	plan := f.Snapshot(f.key).Plan
	if got := seeds.StorageOf(plan, plan.Member("p")).Data(); got != want {
		f.T.Errorf("data is %d, want %d", got, want)
	}
}

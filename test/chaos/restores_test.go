package chaos_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// adopt replaces an app with one that runs before it has a policy, and moves it over as the runbook says.
func (w *world) adopt(a *app) {
	w.replace(a)
	w.createWorkload(a, "")
	// If no scheduler leads, or nodes are out, it is adopted half started.
	_ = cluster.Poll(w.t.Context(), 5*time.Second, func(context.Context) error {
		if ready := w.podsOf(a).Where(cluster.IsReady); len(ready) < int(a.replicas) {
			return fmt.Errorf("only %v are Ready", ready.Names())
		}
		return nil
	})
	w.note("adopt %s", a.name)
	w.CreatePolicy(a.name, a.spec)
	w.enrol(a)
	w.editTemplate(a, func(template *corev1.PodTemplateSpec) { template.Labels[v1alpha1.LabelPolicy] = a.name })
	w.observedSet(a)
	w.enrol(a)
}

// enrol labels an app's running pods, and deletes those that are on their way to a node with no label.
func (w *world) enrol(a *app) {
	for name, pod := range w.podsOf(a) {
		switch {
		case pod.Labels[v1alpha1.LabelPolicy] != "":
		case !cluster.IsBound(pod):
			w.removePod(name)
		default:
			w.unlessGone(cluster.Edit(w.t.Context(), w.Cluster.Client.CoreV1().Pods(w.Namespace), name, func(pod *corev1.Pod) {
				if cluster.IsBound(pod) {
					pod.Labels[v1alpha1.LabelPolicy] = a.name
				}
			}))
		}
	}
}

// whileStopped has an app's pods gone for the length of a change to its claims, which it passes by name.
func (w *world) whileStopped(a *app, change func(claims []*corev1.PersistentVolumeClaim)) {
	w.Scale(a.name, 0)
	w.observedSet(a)
	for name := range w.Pods().Where(func(pod *corev1.Pod) bool { return pod.Labels[cluster.LabelApp] == a.name }) {
		// Its node may be cut off.
		w.removePodWith(name, metav1.NewDeleteOptions(0))
	}
	claims := slices.SortedFunc(maps.Values(w.claimsOf(a)), func(a, b *corev1.PersistentVolumeClaim) int {
		return strings.Compare(a.Name, b.Name)
	})
	change(slices.DeleteFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.DeletionTimestamp != nil }))
	w.Scale(a.name, a.replicas)
}

// restoreBackup puts every claim on a new volume. Unless it has a budget, the policy may come from the backup too.
func (w *world) restoreBackup(a *app) {
	withPolicy := w.random.IntN(2) == 0 && a.spec.Disruption == nil
	w.note("restore all claims of %s, and its policy: %t", a.name, withPolicy)
	w.whileStopped(a, func(claims []*corev1.PersistentVolumeClaim) {
		spec := w.Policy(a.name).Spec
		if withPolicy {
			w.DeletePolicy(a.name)
		}
		w.deleteClaims(claims...)
		for _, claim := range claims {
			w.restoreClaim(claim)
		}
		if withPolicy {
			w.CreatePolicy(a.name, spec)
		}
	})
}

// restoreOne puts one claim on a new volume, and leaves the others on theirs.
func (w *world) restoreOne(a *app) {
	w.whileStopped(a, func(claims []*corev1.PersistentVolumeClaim) {
		if len(claims) > 0 {
			w.note("restore claim %s", claims[0].Name)
			w.deleteClaims(claims[0])
			w.restoreClaim(claims[0])
		}
	})
}

// restoreClaim keeps a claim's record, as a backup tool does, and nothing of its binding.
func (w *world) restoreClaim(old *corev1.PersistentVolumeClaim) {
	record := maps.Clone(old.Annotations)
	maps.DeleteFunc(record, func(key, _ string) bool { return !strings.HasPrefix(key, "bulkhead.dev/") })
	w.restored.Insert(w.recreateClaim(old, "", record).UID)
}

// reattach deletes all claims, and gives some members bare ones for their retained volumes.
// Where it can, it leaves the first member empty, as the likeliest founder.
func (w *world) reattach(a *app) {
	ctx, volumes := w.t.Context(), w.Cluster.Client.CoreV1().PersistentVolumes()
	w.whileStopped(a, func(claims []*corev1.PersistentVolumeClaim) {
		kept := slices.DeleteFunc(slices.Clone(claims), func(claim *corev1.PersistentVolumeClaim) bool {
			wanted := slices.ContainsFunc(a.podNames(a.replicas), func(pod string) bool { return cluster.ClaimName(pod) == claim.Name })
			return !wanted || claim.Status.Phase != corev1.ClaimBound
		})
		kept = kept[len(kept)/2:]
		for _, claim := range kept {
			w.note("retain the volume of %s", claim.Name)
			w.Must(cluster.Edit(ctx, volumes, claim.Spec.VolumeName, func(volume *corev1.PersistentVolume) {
				volume.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
			}))
		}
		w.note("delete all claims of %s, and attach those volumes again", a.name)
		w.deleteClaims(claims...)
		for _, claim := range kept {
			w.Must(cluster.Edit(ctx, volumes, claim.Spec.VolumeName, func(volume *corev1.PersistentVolume) {
				volume.Spec.ClaimRef.UID, volume.Spec.ClaimRef.ResourceVersion = "", ""
			}))
			w.recreateClaim(claim, claim.Spec.VolumeName, nil)
		}
	})
}

func (w *world) deleteClaims(claims ...*corev1.PersistentVolumeClaim) {
	ctx, client := w.t.Context(), w.Cluster.Client.CoreV1().PersistentVolumeClaims(w.Namespace)
	for _, claim := range claims {
		w.removeClaim(claim.Name)
	}
	for _, claim := range claims {
		w.Eventually(func() error {
			if _, err := client.Get(ctx, claim.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("claim %s is not gone", claim.Name)
			}
			return nil
		})
	}
}

func (w *world) recreateClaim(old *corev1.PersistentVolumeClaim, volume string, annotations map[string]string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: old.Name, Labels: old.Labels, Annotations: annotations},
		Spec:       old.Spec,
	}
	claim.Spec.VolumeName = volume
	claim, err := w.Cluster.Client.CoreV1().PersistentVolumeClaims(w.Namespace).Create(w.t.Context(), claim, metav1.CreateOptions{})
	w.Must(err)
	return claim
}

package chaos_test

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

const selectedNode = "volume.kubernetes.io/selected-node"

// comeToRest stops the faults and waits for every app to recover. It does only
// the repairs that the design leaves to an operator, and only where they are
// needed, because a needless one could hide a missed wake-up.
func (w *world) comeToRest() error {
	w.note("stop the faults")
	w.releaseFaults(0)
	w.restoreNodes(0)
	w.database.cure()
	return cluster.Poll(w.t.Context(), cluster.Patience, func(context.Context) error {
		w.schedulers.revive()
		for _, a := range w.apps {
			w.dropLostDisks(a)
			snapshot := checker.Snapshot{Spec: w.Policy(a.name).Spec, Replicas: int(a.replicas), Pods: w.podsOf(a), Claims: w.claimsOf(a)}
			if err := snapshot.AtRest(); err != nil {
				w.addMissingHost(snapshot)
				w.recallScaledAway(a, snapshot)
				return fmt.Errorf("in %s, %w", a.name, err)
			}
		}
		return nil
	})
}

// dropLostDisks deletes the claims whose local disks went with their node.
func (w *world) dropLostDisks(a *app) {
	if a.disk != cluster.LocalClass {
		return
	}
	claims := w.claimsOf(a)
	for ordinal := range a.maxReplicas {
		pod := fmt.Sprint(a.name, "-", ordinal)
		if claim := claims[cluster.ClaimName(pod)]; claim != nil && claim.Spec.VolumeName != "" && !slices.Contains(w.nodes, claim.Annotations[selectedNode]) {
			w.note("delete the lost disk of %s", pod)
			w.removeDisks(pod)
		}
	}
}

// addMissingHost adds a node for a group that lost its own, if other groups
// hold all the rest.
func (w *world) addMissingHost(s checker.Snapshot) {
	holders := map[string]string{}
	for _, claim := range s.Claims {
		if *claim.Spec.StorageClassName == cluster.LocalClass {
			holders[claim.Annotations[selectedNode]] = claim.Annotations[v1alpha1.AnnotationGroup]
		}
	}
	for _, pod := range s.Pods.Where(cluster.IsBound) {
		holders[pod.Spec.NodeName] = pod.Labels[v1alpha1.LabelGroup]
	}
	for _, group := range s.Spec.Groups {
		usable := func(node string) bool { return holders[node] == "" || holders[node] == string(group.Name) }
		if !slices.ContainsFunc(w.nodesIn(group.Zones), usable) {
			zone := w.zones[0]
			if len(group.Zones) > 0 {
				zone = string(group.Zones[0])
			}
			w.note("add a node in %s for %s", zone, group.Name)
			w.addNode(zone)
			return
		}
	}
}

// nodesIn names the nodes of some zones, or all nodes if none is given.
func (w *world) nodesIn(zones []v1alpha1.Name) (names []string) {
	list, err := w.Cluster.Client.CoreV1().Nodes().List(w.t.Context(), metav1.ListOptions{})
	w.Must(err)
	for _, node := range list.Items {
		if len(zones) == 0 || slices.Contains(zones, v1alpha1.Name(node.Labels[corev1.LabelTopologyZone])) {
			names = append(names, node.Name)
		}
	}
	return names
}

// recallScaledAway scales a ring up if its only data, or its founder's claim,
// belongs to a scaled-away member. The rest are right to wait for that member.
func (w *world) recallScaledAway(a *app, s checker.Snapshot) {
	if s.Spec.Seeds.Mode != v1alpha1.SeedAfterReady || len(s.Pods.Where(cluster.IsSeed)) > 0 {
		return
	}
	founder := w.Policy(a.name).Status.Founder
	for ordinal := range a.maxReplicas {
		pod := fmt.Sprint(a.name, "-", ordinal)
		claim := s.Claims[cluster.ClaimName(pod)]
		if claim == nil {
			continue
		}
		hasData := claim.Annotations[v1alpha1.AnnotationWasReady] == string(v1alpha1.WasReadyTrue)
		if ordinal < a.replicas && hasData {
			return
		}
		if ordinal >= a.replicas && (hasData || founder != nil && founder.Name == pod) {
			a.replicas = ordinal + 1
			w.note("scale %s to %d, to recall %s", a.name, a.replicas, pod)
			w.Scale(a.name, a.replicas)
			return
		}
	}
}

package chaos_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// comeToRest stops the faults and waits for every app to recover. It does only
// the repairs that the design leaves to an operator, and only where they are
// needed, because a needless one could hide a missed wake-up.
func (w *world) comeToRest() error {
	w.note("stop the faults")
	w.releaseFaults(0)
	w.Eventually(func() error {
		// A chore can begin an outage, or sicken a pod.
		w.tick()
		w.endOutages(0)
		w.database.cure()
		if len(w.chores) > 0 || len(w.retiring) > 0 || w.schedulers.deposed != nil {
			return errors.New("an action is still under way, or a deposed leader still runs")
		}
		return nil
	})
	var progress watchdog
	return progress.poll(w.t.Context(), func(context.Context) error {
		w.tick()
		var amiss []error
		for _, a := range w.apps {
			if err := w.appAtRest(a, &progress); err != nil {
				amiss = append(amiss, fmt.Errorf("in %s, %w", a.name, err))
			}
		}
		return errors.Join(amiss...)
	})
}

func (w *world) appAtRest(a *app, progress *watchdog) error {
	w.dropLostDisks(a)
	steps, strays := w.finishCommand(a), w.finishSwap(a)
	policy := w.Policy(a.policy)
	snapshot := w.snapshot(a, policy)
	err := snapshot.AtRest()
	if err == nil && steps+strays == 0 {
		a.abandoned = false
		return nil
	}
	progress.note("steps of "+a.name, steps)
	progress.note("strays of "+a.name, strays)
	progress.note("updates of "+a.name, snapshot.Replicas-snapshot.Pods.Where(cluster.IsReady).CountBy(appsv1.ControllerRevisionHashLabelKey)[snapshot.UpdateRevision])
	progress.extendFrom(heldByKubernetesUntil(snapshot))
	w.remindController(a, snapshot.Pods)
	w.addMissingHost(policy, snapshot)
	w.recallScaledAway(a, policy, snapshot)
	if err == nil {
		err = errors.New("a command or a swap of policies has yet to end")
	}
	return fmt.Errorf("%w; the policy says %s", err, drainable(policy))
}

// evictionMemory is the disruption controller's DeletionTimeout.
const evictionMemory = 2 * time.Minute

// heldByKubernetesUntil returns when a budget stops counting a new pod as its
// evicted namesake, or the zero time. The disruption controller goes by name, so
// it does that if it never saw the old pod go.
func heldByKubernetesUntil(s checker.Snapshot) (until time.Time) {
	if s.Budget == nil {
		return until
	}
	for name, evicted := range s.Budget.Status.DisruptedPods {
		pod, forgotten := s.Pods[name], evicted.Add(evictionMemory)
		if pod != nil && !pod.CreationTimestamp.Before(&evicted) && forgotten.After(until) {
			until = forgotten
		}
	}
	return until
}

func TestOnlyAnEvictedPodsSuccessorExtendsTheWait(t *testing.T) {
	evicted := time.Unix(1000, 0)
	budget := &policyv1.PodDisruptionBudget{}
	budget.Status.DisruptedPods = map[string]metav1.Time{"db-0": {Time: evicted}}
	created := func(name string, at time.Time) cluster.Pods {
		return cluster.Pods{name: {ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(at)}}}
	}
	for name, tc := range map[string]struct {
		pods cluster.Pods
		want time.Time
	}{
		"a successor of the same second": {created("db-0", evicted), evicted.Add(evictionMemory)},
		"the evicted pod itself":         {pods: created("db-0", evicted.Add(-time.Second))},
		"another pod":                    {pods: created("db-1", evicted)},
	} {
		if got := heldByKubernetesUntil(checker.Snapshot{Budget: budget, Pods: tc.pods}); !got.Equal(tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func (w *world) snapshot(a *app, policy *v1alpha1.IsolationPolicy) checker.Snapshot {
	s := checker.Snapshot{Spec: policy.Spec, Replicas: int(a.replicas)}
	if policy.Spec.Disruption != nil {
		s.UpdateRevision, s.Budget = w.observedSet(a).Status.UpdateRevision, w.budgetOf(a.policy)
	}
	s.Pods, s.Claims = w.podsOf(a), w.claimsOf(a)
	for _, other := range w.apps {
		if a.sharesHosts() && other.sharesHosts() && other.policy < a.policy {
			for _, theirs := range w.podsOf(other) {
				s.Follows = s.Follows || len(s.Pods.Where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == theirs.Spec.NodeName })) > 0
			}
		}
	}
	return s
}

// reachOf returns the host of a claim's local volume or the zone of its zonal one, or "" if it has none.
func (w *world) reachOf(claim *corev1.PersistentVolumeClaim) string {
	if claim == nil || claim.Spec.VolumeName == "" {
		return ""
	}
	volume, err := w.Cluster.Client.CoreV1().PersistentVolumes().Get(w.t.Context(), claim.Spec.VolumeName, metav1.GetOptions{})
	if w.unlessGone(err); err != nil {
		return ""
	}
	return checker.ReachOf(volume)
}

// dropLostDisks deletes the claims whose local disks went with their node.
func (w *world) dropLostDisks(a *app) {
	if a.disk != cluster.LocalClass {
		return
	}
	claims := w.claimsOf(a)
	for _, pod := range a.podNames(a.maxReplicas) {
		if host := w.reachOf(claims[cluster.ClaimName(pod)]); host != "" && !slices.Contains(w.nodes, host) {
			w.note("delete the lost disk of %s", pod)
			w.removeDisks(pod)
		}
	}
}

// remindController touches a StatefulSet that lacks pods, at most once a second.
// Its controller fails while a claim is being deleted, does not watch claims, and
// may back off for minutes. The generation stays, so the scheduler takes no notice.
func (w *world) remindController(a *app, pods cluster.Pods) {
	if a.disk == "" || !slices.ContainsFunc(a.podNames(a.replicas), func(name string) bool { return pods[name] == nil }) {
		return
	}
	w.EditStatefulSet(a.name, func(set *appsv1.StatefulSet) {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, "test.bulkhead.dev/reminded", time.Now().Format(time.RFC3339))
	})
}

// addMissingHost adds a node for a group that has none where it needs one, if
// other groups hold all the rest.
func (w *world) addMissingHost(policy *v1alpha1.IsolationPolicy, s checker.Snapshot) {
	holders := w.hostHolders(s)
	lacks := func(group string, zones []v1alpha1.Name) bool {
		usable := func(node string) bool { return len(holders[node].Clone().Delete(group)) == 0 }
		if slices.ContainsFunc(w.nodesIn(zones), usable) {
			return false
		}
		zone := w.zones[0]
		if len(zones) > 0 {
			zone = string(zones[0])
		}
		w.note("add a node in %s for %s of %s", zone, group, policy.Name)
		w.addNode(cluster.Node{Zone: zone})
		return true
	}
	for _, group := range s.Spec.Groups {
		if lacks(string(group.Name), group.Zones) {
			return
		}
	}
	for _, m := range policy.Status.Members {
		pod, claim := s.Pods[m.Name], s.Claims[cluster.ClaimName(m.Name)]
		if pod == nil || cluster.IsBound(pod) || claim == nil || *claim.Spec.StorageClassName != cluster.ZonalClass {
			continue
		}
		group := cmp.Or(string(s.Spec.Assignments[m.Name]), m.Group)
		if zone := w.reachOf(claim); zone != "" && lacks(group, []v1alpha1.Name{v1alpha1.Name(zone)}) {
			return
		}
	}
}

// hostHolders returns the groups that have a pod or a local disk on each node.
func (w *world) hostHolders(s checker.Snapshot) map[string]sets.Set[string] {
	holders := map[string]sets.Set[string]{}
	hold := func(node, group string) {
		if group != "" {
			holders[node] = holders[node].Union(sets.New(group))
		}
	}
	for _, claim := range s.Claims {
		if *claim.Spec.StorageClassName == cluster.LocalClass {
			hold(w.reachOf(claim), claim.Annotations[v1alpha1.AnnotationGroup])
		}
	}
	for _, pod := range s.Pods.Where(cluster.IsBound) {
		hold(pod.Spec.NodeName, pod.Labels[v1alpha1.LabelGroup])
	}
	return holders
}

// nodesIn names the nodes of some zones, or all nodes if none is given.
func (w *world) nodesIn(zones []v1alpha1.Name) (names []string) {
	list, err := w.Cluster.Client.CoreV1().Nodes().List(w.t.Context(), metav1.ListOptions{LabelSelector: cluster.LabelPool})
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
func (w *world) recallScaledAway(a *app, policy *v1alpha1.IsolationPolicy, s checker.Snapshot) {
	if !a.isRing() || len(s.Pods.Where(cluster.IsSeed)) > 0 {
		return
	}
	founder := policy.Status.Founder
	for ordinal := range a.maxReplicas {
		pod := fmt.Sprint(a.name, "-", ordinal)
		claim := s.Claims[cluster.ClaimName(pod)]
		if claim == nil {
			continue
		}
		wasReady := v1alpha1.WasReady(claim.Annotations[v1alpha1.AnnotationWasReady])
		if ordinal < a.replicas && wasReady == v1alpha1.WasReadyTrue && !w.restored.Has(claim.UID) {
			return
		}
		mayHaveData := wasReady == v1alpha1.WasReadyTrue || wasReady == v1alpha1.WasReadyUnknown
		if ordinal >= a.replicas && (mayHaveData || founder != nil && founder.Name == pod) {
			a.replicas = ordinal + 1
			w.note("scale %s to %d, to recall %s", a.name, a.replicas, pod)
			w.Scale(a.name, a.replicas)
			return
		}
	}
}

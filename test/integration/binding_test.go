package integration

import (
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// copying is the flag of an API server that copies a Binding's labels to the
// pod, or of one that drops them.
func copying(copies bool) string {
	return fmt.Sprint("--feature-gates=PodTopologyLabelsAdmission=", copies)
}

// labelPatches counts the patches that write a group label from now on.
func (e *env) labelPatches(scheduler replica) *cluster.Fault {
	return e.inject(scheduler.proxy, cluster.Rule{Verb: "patch", Resource: "pods", BodyContains: v1alpha1.LabelGroup})
}

// trusting returns a cluster whose version lets labels ride on a Binding.
func trusting(t *testing.T, copies bool) *env {
	e := apart(t, copying(copies))
	if e.serverVersion().LessThan(version.MajorMinor(1, 36)) {
		t.Skip("labels are always patched before 1.36")
	}
	return e
}

func TestLabelsArePatchedWhileAReplicaMayBeTooOldToCopyThem(t *testing.T) {
	options := cluster.Options{APIServerFlags: []string{copying(true)}}
	if os.Getenv(cluster.EnvControlPlane) == "" {
		options.Emulate = "1.35"
	}
	e := apartWith(t, options)
	if e.serverVersion().AtLeast(version.MajorMinor(1, 36)) {
		t.Skip("every replica copies labels from 1.36")
	}
	e.AddZones(1, "a", "b")
	patches := e.labelPatches(e.startReplica())
	e.deploy(spec{}, members(1))
	e.waitReadyCount(1)
	e.scaleAndWait(6)
	e.Must(same("patches", patches.Hits(), 6))
}

func TestLabelsRideOnTheBindingUntilTheServerDropsThem(t *testing.T) {
	e := trusting(t, true)
	e.AddZones(1, "a", "b")
	scheduler := e.startReplica()
	patches := e.labelPatches(scheduler)
	e.deploy(spec{}, members(1))
	e.waitReadyCount(1)
	e.Must(same("patches before the server is trusted", patches.Hits(), 1))

	pods := e.scaleAndWait(10)
	e.Must(same("patches", patches.Hits(), 1))
	e.Must(same("zone labels", pods.CountBy(corev1.LabelTopologyZone), counts{"a": 5, "b": 5}))
	for _, pod := range pods {
		e.Must(same("group of "+pod.Name+" when bound", groupOf(e.asBound(pod)), pod.Labels[corev1.LabelTopologyZone]))
	}

	e.Must(e.Cluster.RestartAPIServer(t.Context(), copying(false)))
	e.scaleAndWait(11)
	e.WaitPod("db-10", func(pod *corev1.Pod) error { return same("group", groupOf(pod), "a") })
	e.waitEvent("db-10", "LabelsRepaired", `"a"`)
	metrics, err := scheduler.Metrics(t.Context())
	e.Must(err)
	repairs, _ := metrics.Sum("bulkhead_binding_label_repairs_total")
	e.Must(same("repairs", repairs, 1))

	e.history = e.RecordPods()
	e.scaleAndWait(14)
	e.wantNeverMixed()
}

func TestLabelsArePatchedForAServerThatDropsThem(t *testing.T) {
	e := apart(t, copying(false))
	e.AddZones(1, "a", "b")
	patches := e.labelPatches(e.startReplica())
	e.deploy(spec{}, members(1))
	e.waitReadyCount(1)

	e.scaleAndWait(6)
	e.wantNeverMixed()
	e.Must(same("patches", patches.Hits(), 6))
}

// probeWait is the scheduler's limit on waiting for the first Binding to be seen.
const probeWait = 2 * time.Second

func TestABacklogWaitsForTheProbe(t *testing.T) {
	const backlog = 40
	for _, copies := range []bool{true, false} {
		t.Run(copying(copies), func(t *testing.T) {
			e := trusting(t, copies)
			e.AddZones(1, "a", "b")
			scheduler := e.startReplica()
			patched := e.patchedMembers(scheduler, backlog)
			e.CreateStatefulSet(members(backlog))
			e.WaitPending(fmt.Sprint("db-", backlog-1), db)
			bindings := e.inject(scheduler.proxy, cluster.Rule{Resource: "pods/binding", Action: cluster.Hold})
			if copies {
				// This answer spares the rest their patches. The other would rightly start them, so it is held back.
				bindings.Release()
			}

			// No wait begins before the policy exists, so a slow machine can only end it later than this.
			earliestEnd := time.Now().Add(probeWait)
			e.CreatePolicy(db, spec{})
			if n := e.lastCountBefore(earliestEnd, patched); n > 1 {
				t.Fatalf("%d members were patched before the wait for the probe could have ended, want only the probe's own", n)
			}
			if !copies {
				e.Eventually(func() error { return same("the wait ended with no answer", patched() > 1, true) })
				bindings.Release()
			}

			e.wantSizes(e.WaitBound(backlog), counts{"a": backlog / 2, "b": backlog / 2})
			e.wantNeverMixed()
			if !copies {
				e.Must(same("patched members", patched(), backlog))
			}
		})
	}
}

// patchedMembers counts those of the first n members whose group label is
// patched from now on. A patch that is tried again counts once.
func (e *env) patchedMembers(scheduler replica, n int) func() int {
	patches := make([]*cluster.Fault, n)
	for i := range patches {
		patches[i] = e.inject(scheduler.proxy, cluster.Rule{
			Verb: "patch", Resource: "pods", Name: fmt.Sprint("db-", i), BodyContains: v1alpha1.LabelGroup,
		})
	}
	return func() (patched int) {
		for _, fault := range patches {
			patched += min(fault.Hits(), 1)
		}
		return patched
	}
}

// lastCountBefore polls until a moment, and returns the last count that is sure to be from before it.
func (e *env) lastCountBefore(moment time.Time, count func() int) (last int) {
	e.t.Helper()
	e.Eventually(func() error {
		// The clock is read second, so a pause between the two discards the count.
		n := count()
		passed := !time.Now().Before(moment)
		if !passed {
			last = n
		}
		return same("the moment has passed", passed, true)
	})
	return last
}

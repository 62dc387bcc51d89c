package chaos_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// record adds a resource to the history. The watch outlives the test's context,
// so that the evidence can be read after a failure.
func record[T metav1.Object, L runtime.Object](w *world, client cluster.Watchable[L]) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(w.t.Context()))
	w.t.Cleanup(cancel)
	recorder, err := cluster.Record[T](ctx, client)
	w.Must(err)
	w.recordings = append(w.recordings, func(ctx context.Context) ([]checker.Event, error) {
		versions, err := recorder.Versions(ctx)
		events := make([]checker.Event, len(versions))
		for i, v := range versions {
			events[i] = checker.Event{Object: v.Object, Deleted: v.Deleted, Revision: v.Revision}
		}
		return events, err
	})
}

func (w *world) history(ctx context.Context) (history []checker.Event) {
	for _, recording := range w.recordings {
		events, err := recording(ctx)
		w.Must(err)
		history = append(history, events...)
	}
	return history
}

// judge checks the whole history so far.
func (w *world) judge() checker.Report {
	report := checker.Check(w.history(w.t.Context()), w.removed)
	for _, violation := range report.Violations {
		w.t.Error(violation)
	}
	return report
}

// keepEvidence saves the actions, history and logs of a run that failed.
func (w *world) keepEvidence(name string) {
	if !w.t.Failed() {
		return
	}
	dir := filepath.Join(w.Cluster.Root(), "bin", "chaos", name)
	w.Must(os.RemoveAll(dir))
	w.Must(os.MkdirAll(dir, 0o755))
	w.t.Logf("the actions, history and logs are in %s", dir)
	save := func(file, text string) { w.Must(os.WriteFile(filepath.Join(dir, file), []byte(text+"\n"), 0o644)) }
	save("actions.txt", strings.Join(w.journal, "\n"))
	for i, scheduler := range w.schedulers.all {
		save(fmt.Sprintf("scheduler-%02d-%d.log", i, scheduler.PID()), scheduler.Log())
	}

	history := w.history(context.WithoutCancel(w.t.Context()))
	slices.SortFunc(history, func(a, b checker.Event) int { return cmp.Compare(a.Revision, b.Revision) })
	var text strings.Builder
	for _, event := range history {
		state := describe(event.Object)
		if event.Deleted {
			state = "deleted"
		} else if event.Object.GetDeletionTimestamp() != nil {
			state = "terminating " + state
		}
		fmt.Fprintf(&text, "%d %s %s %.8s %s\n", event.Revision, checker.WrittenAt(event.Object).Local().Format(time.TimeOnly), event.Object.GetName(), event.Object.GetUID(), state)
	}
	save("history.txt", text.String())
}

func describe(object metav1.Object) string {
	switch o := object.(type) {
	case *corev1.Pod:
		return fmt.Sprintf("pod %s policy=%s node=%s group=%s seed=%t ready=%t revision=%s disrupted=%t %v %s",
			o.Status.Phase, o.Labels[v1alpha1.LabelPolicy], o.Spec.NodeName, o.Labels[v1alpha1.LabelGroup], cluster.IsSeed(o), cluster.IsReady(o),
			o.Labels[appsv1.ControllerRevisionHashLabelKey], slices.ContainsFunc(o.Status.Conditions, isDisruption),
			o.Annotations, cluster.WhyWaiting(o))
	case *corev1.PersistentVolumeClaim:
		return fmt.Sprintf("claim %s volume=%s %v", o.Status.Phase, o.Spec.VolumeName, o.Annotations)
	case *corev1.PersistentVolume:
		return fmt.Sprintf("volume %s in %s", o.Status.Phase, checker.ReachOf(o))
	case *policyv1.PodDisruptionBudget:
		return fmt.Sprintf("budget generation=%d/%d %s minAvailable=%s healthy=%d allowed=%d disrupted=%v released=%s",
			o.Status.ObservedGeneration, o.Generation, metav1.FormatLabelSelector(o.Spec.Selector), o.Spec.MinAvailable,
			o.Status.CurrentHealthy, o.Status.DisruptionsAllowed, o.Status.DisruptedPods, o.Annotations[v1alpha1.AnnotationReleased])
	case *corev1.Node:
		return fmt.Sprintf("node zone=%s cordoned=%t maintenance=%s taints=%d",
			o.Labels[corev1.LabelTopologyZone], o.Spec.Unschedulable, o.Labels[v1alpha1.LabelMaintenance], len(o.Spec.Taints))
	case *appsv1.StatefulSet:
		return fmt.Sprintf("statefulset replicas=%d update=%s", *o.Spec.Replicas, o.Status.UpdateRevision)
	case *v1alpha1.IsolationPolicy:
		text, _ := json.Marshal([]any{o.Annotations, o.Spec, o.Status}) // It was JSON a moment ago.
		return fmt.Sprintf("policy generation=%d %s", o.Generation, text)
	}
	return ""
}

func isDisruption(condition corev1.PodCondition) bool {
	return condition.Type == corev1.DisruptionTarget
}

package controller

import (
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/seeding"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const actionMark, actionUnmark = "mark", "unmark"

// Reporter emits Bulkhead's events and metrics. No metric has a label for a
// pod or node, so their number is bounded by the number of groups.
type Reporter struct {
	events events.EventRecorder

	members, waiting, sharedDomains, seedlessGroups, conditions *prometheus.GaugeVec

	groupMembers, groupReady, groupDown *prometheus.GaugeVec
	// groups holds the groups that have series.
	groups index.ByPolicy[[]v1alpha1.GroupStatus]

	seedChanges, syncErrors *prometheus.CounterVec
	repairs                 prometheus.Counter

	disruption disruptionMetrics
}

// NewReporter registers the metrics.
func NewReporter(recorder events.EventRecorder, registry prometheus.Registerer, x *index.Index) (*Reporter, error) {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append([]string{"namespace", "policy"}, labels...))
	}
	r := &Reporter{
		events:         recorder,
		disruption:     newDisruptionMetrics(),
		members:        gauge("bulkhead_members", "Members of the policy, absent and waiting ones included."),
		waiting:        gauge("bulkhead_members_waiting", "Member pods that have no node."),
		sharedDomains:  gauge("bulkhead_shared_domains", "Isolation domains that hold members of several groups."),
		seedlessGroups: gauge("bulkhead_groups_without_seeds", "Groups that have members and no seed, in a policy that has seeds."),
		conditions:     gauge("bulkhead_policy_condition", "1 if the policy's condition is True, and 0 if not.", "condition"),
		groupMembers:   gauge("bulkhead_group_members", "Members of the group, absent and waiting ones included.", "group"),
		groupReady:     gauge("bulkhead_group_members_ready", "Members of the group that are Ready.", "group"),
		groupDown:      gauge("bulkhead_group_members_down", "Members of the group that are not Ready, guests and those still joining aside.", "group"),
		seedChanges: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bulkhead_seed_changes_total", Help: "Seed labels written (mark) and removed (unmark).",
		}, []string{"action"}),
		syncErrors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bulkhead_sync_errors_total", Help: "Controller syncs that failed and will be tried again.",
		}, []string{"loop"}),
		repairs: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "bulkhead_binding_label_repairs_total", Help: "Pods labelled after their bind, because the API server dropped the Binding's labels.",
		}),
	}
	for _, action := range []string{actionMark, actionUnmark} {
		r.seedChanges.WithLabelValues(action)
	}
	recomputations := prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "bulkhead_policy_recomputations_total", Help: "Times that a policy's members were worked out again after a change.",
	}, func() float64 { return float64(x.Recomputations()) })

	planTime := newDurations("bulkhead_plan_duration_seconds", "Time to work out one policy's members and their groups.")
	lockWait := newDurations("bulkhead_index_lock_wait_seconds", "Time spent waiting for the index's lock, when it was not free.")
	x.Measure(index.Timings{
		Plan:     func(d time.Duration) { planTime.Observe(d.Seconds()) },
		LockWait: func(d time.Duration) { lockWait.Observe(d.Seconds()) },
	})

	var errs []error
	for _, c := range []prometheus.Collector{r.seedChanges, r.syncErrors, r.repairs, recomputations, planTime, lockWait} {
		errs = append(errs, registry.Register(c))
	}
	for _, c := range r.disruption.collectors() {
		errs = append(errs, registry.Register(c))
	}
	for _, g := range r.gauges() {
		errs = append(errs, registry.Register(g))
	}
	return r, errors.Join(errs...)
}

// newDurations returns a histogram from 16 microseconds to 4 seconds.
func newDurations(name, help string) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(16e-6, 4, 10)})
}

func (r *Reporter) gauges() []*prometheus.GaugeVec {
	return []*prometheus.GaugeVec{r.members, r.waiting, r.sharedDomains, r.seedlessGroups, r.conditions, r.groupMembers, r.groupReady, r.groupDown}
}

func (r *Reporter) measure(key index.Key, h *health.Report) {
	r.members.WithLabelValues(key.Namespace, key.Name).Set(float64(h.Members))
	r.waiting.WithLabelValues(key.Namespace, key.Name).Set(float64(h.Waiting))
	r.sharedDomains.WithLabelValues(key.Namespace, key.Name).Set(float64(h.SharedDomains))
	r.seedlessGroups.WithLabelValues(key.Namespace, key.Name).Set(float64(h.SeedlessGroups))
	r.measureGroups(key, h.Groups, h.Down)
	if len(h.Conditions) == 0 {
		r.conditions.DeletePartialMatch(policyLabels(key))
	}
	for _, condition := range h.Conditions {
		r.measureCondition(key, condition)
	}
}

func (r *Reporter) measureGroups(key index.Key, groups []v1alpha1.GroupStatus, down map[string]int) {
	before, _ := r.groups.Get(key)
	for _, old := range before {
		if !slices.ContainsFunc(groups, func(g v1alpha1.GroupStatus) bool { return g.Name == old.Name }) {
			r.groupMembers.DeleteLabelValues(key.Namespace, key.Name, old.Name)
			r.groupDown.DeleteLabelValues(key.Namespace, key.Name, old.Name)
			r.groupReady.DeleteLabelValues(key.Namespace, key.Name, old.Name)
		}
	}
	for _, g := range groups {
		r.groupMembers.WithLabelValues(key.Namespace, key.Name, g.Name).Set(float64(g.Members))
		r.groupReady.WithLabelValues(key.Namespace, key.Name, g.Name).Set(float64(g.Ready))
		r.groupDown.WithLabelValues(key.Namespace, key.Name, g.Name).Set(float64(down[g.Name]))
	}
	r.groups.Set(key, groups)
}

func (r *Reporter) forget(key index.Key) {
	r.groups.Forget(key)
	for _, g := range r.gauges() {
		g.DeletePartialMatch(policyLabels(key))
	}
}

func policyLabels(key index.Key) prometheus.Labels {
	return prometheus.Labels{"namespace": key.Namespace, "policy": key.Name}
}

// SeedChanged reports a mark that was written or removed.
func (r *Reporter) SeedChanged(change seeding.SeedChange) {
	if change.Marked {
		r.seedChanges.WithLabelValues(actionMark).Inc()
		r.events.Eventf(change.Pod, nil, corev1.EventTypeNormal, "SeedMarked", "MarkSeed", "Marked as a seed of group %q: %s", change.Group, change.Reason)
		return
	}
	r.seedChanges.WithLabelValues(actionUnmark).Inc()
	reason := "SeedUnmarked"
	handOvers := []seeds.Reason{seeds.ReasonMaintenance, seeds.ReasonTerminating, seeds.ReasonUnready, seeds.ReasonRolling}
	if slices.Contains(handOvers, change.Reason) {
		reason = "SeedHandedOver"
	}
	r.events.Eventf(change.Pod, nil, corev1.EventTypeNormal, reason, "UnmarkSeed", "No longer a seed: %s", change.Reason)
}

func (r *Reporter) adopted(m *placement.Member, repaired bool) {
	if !repaired {
		r.events.Eventf(m.Pod.Pod, nil, corev1.EventTypeNormal, "Adopted", "Adopt", "Adopted into group %q where it runs", m.Group)
		return
	}
	r.repairs.Inc()
	r.events.Eventf(m.Pod.Pod, nil, corev1.EventTypeWarning, "LabelsRepaired", "RepairLabels",
		"The API server dropped the Binding's labels, so group %q was written after the bind; delete the pod if it read the label at start", m.Group)
}

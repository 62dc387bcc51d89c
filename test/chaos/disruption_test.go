package chaos_test

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// evictSeveral races the evictions of about half of an app's pods.
func (w *world) evictSeveral(a *app) {
	first := w.victim(a).Name
	pods := w.podsOf(a).Where(func(pod *corev1.Pod) bool { return pod.Name == first || w.random.IntN(2) == 0 })
	w.note("evict %v", pods.Names())
	w.evict(pods)
}

// evict asks once for each pod, all at the same time. A drain gives up on any refusal but 429.
func (w *world) evict(pods cluster.Pods) {
	// The guarantee begins when the scheduler has created the budget, or taken over that of an earlier policy.
	unguarded := map[string]bool{}
	for _, a := range w.apps {
		for _, name := range []string{a.policy, a.formerPolicy} {
			if name != "" && a.spec.Disruption != nil && len(pods.Where(naming(name))) > 0 {
				budget := w.budgetOf(name)
				unguarded[a.name] = unguarded[a.name] || budget == nil || !metav1.IsControlledBy(budget, w.Policy(name))
			}
		}
	}
	names := pods.Where(func(pod *corev1.Pod) bool { return !unguarded[pod.Labels[cluster.LabelApp]] }).Names()
	answers := make([]error, len(names))
	var requests sync.WaitGroup
	for i, name := range names {
		eviction := &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Name: name},
			DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pods[name].UID)),
		}
		// The typed client would wait and ask again.
		request := w.Cluster.Client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").
			Namespace(w.Namespace).Resource("pods").Name(name).SubResource("eviction").Body(eviction).MaxRetries(0)
		requests.Go(func() { answers[i] = request.Do(w.t.Context()).Error() })
	}
	requests.Wait()
	for i, err := range answers {
		switch {
		case err == nil:
			uid := pods[names[i]].UID
			w.removed[uid] = cmp.Or(w.removed[uid], checker.Evicted)
		case apierrors.IsTooManyRequests(err):
			w.refusals++
		case apierrors.IsNotFound(err), apierrors.IsConflict(err):
			// The pod has gone, or another has its name.
		default:
			w.t.Errorf("the eviction of %s is refused with other than 429: %v", names[i], err)
		}
	}
}

func naming(policy string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelPolicy] == policy }
}

// budgetOf returns a policy's PodDisruptionBudget, or nil.
func (w *world) budgetOf(policy string) *policyv1.PodDisruptionBudget {
	budgets := w.Cluster.Client.PolicyV1().PodDisruptionBudgets(w.Namespace)
	budget, err := budgets.Get(w.t.Context(), v1alpha1.BudgetPrefix+policy, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	w.Must(err)
	return budget
}

// roll gives an app a new version. A bad one is soon undone or fixed, for it blocks all evictions.
func (w *world) roll(a *app) {
	version := fmt.Sprint(len(w.journal))
	if w.random.IntN(3) > 0 {
		w.setVersion(a, version)
		return
	}
	w.setVersion(a, pick(w.random, []string{brokenVersion, crashingVersion})+version)
	w.later(w.upTo(12*time.Second), func() {
		if a.version != a.goodVersion {
			w.setVersion(a, pick(w.random, []string{a.goodVersion, version}))
		}
	})
}

// rollBadly leaves a broken canary for long enough that the fix must delete it.
func (w *world) rollBadly(a *app) {
	version := fmt.Sprint(len(w.journal))
	w.setVersion(a, brokenVersion+version)
	w.later(3*checker.FailAfter, func() { w.setVersion(a, version) })
}

// rollWidely rolls groups that are large enough for passes.
func (w *world) rollWidely(a *app) {
	w.EditPolicy(a.name, func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Disruption.MaxUnavailable, spec.Seeds.PerGroup = new(intstr.FromInt32(2)), 1
	})
	a.replicas = a.maxReplicas
	w.Scale(a.name, a.replicas)
	w.setVersion(a, fmt.Sprint(len(w.journal)))
}

func (w *world) setVersion(a *app, version string) {
	w.note("give %s version %q", a.name, version)
	a.version = version
	if !strings.HasPrefix(version, brokenVersion) && !strings.HasPrefix(version, crashingVersion) {
		a.goodVersion, a.formerVersion = version, a.goodVersion
	}
	w.editTemplate(a, func(template *corev1.PodTemplateSpec) {
		template.Annotations = nil
		if version != "" {
			template.Annotations = map[string]string{annotationVersion: version}
		}
	})
}

// pauseRollout pauses a rollout for a while, and gives it something to hold back.
func (w *world) pauseRollout(a *app) {
	pause := func(paused bool) {
		w.note("set rollout.paused of %s to %t", a.name, paused)
		w.EditPolicy(a.name, func(spec *v1alpha1.IsolationPolicySpec) { spec.Rollout.Paused = paused })
	}
	pause(true)
	w.roll(a)
	w.later(w.upTo(8*time.Second), func() { pause(false) })
}

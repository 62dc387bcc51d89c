package integration

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const (
	dbBudget = "bulkhead-db"
	budgets  = "poddisruptionbudgets"
)

func upTo(maxUnavailable string) *v1alpha1.Disruption {
	return &v1alpha1.Disruption{MaxUnavailable: new(intstr.Parse(maxUnavailable))}
}

// guard deploys a workload over the zones a, b and c, which have a node each, and
// returns once any one member may be evicted.
func (e *env) guard(policy spec, w cluster.Workload) (zones map[string][]string) {
	e.t.Helper()
	zones = e.AddZones(1, "a", "b", "c")
	e.deploy(policy, w)
	e.WaitReady(int(w.Replicas))
	e.waitAtRest(w.Replicas)
	return zones
}

func (e *env) budgets() cluster.Editable[*policyv1.PodDisruptionBudget] {
	return e.Cluster.Client.PolicyV1().PodDisruptionBudgets(e.Namespace)
}

// waitBudget waits until the policy's budget has a current status and passes a check.
func (e *env) waitBudget(check func(*policyv1.PodDisruptionBudget) error) (pdb *policyv1.PodDisruptionBudget) {
	e.t.Helper()
	e.Eventually(func() (err error) {
		if pdb, err = e.budgets().Get(e.t.Context(), dbBudget, metav1.GetOptions{}); err != nil {
			return err
		}
		if err := same("the budget's observed generation", pdb.Status.ObservedGeneration, pdb.Generation); err != nil {
			return err
		}
		return check(pdb)
	})
	return pdb
}

func listed(pdb *policyv1.PodDisruptionBudget) []string {
	return pdb.Spec.Selector.MatchExpressions[0].Values
}

// waitState waits until the budget lists so many names, wants so many of them
// Ready, and has seen so many Ready.
func (e *env) waitState(names, minAvailable, ready int32) *policyv1.PodDisruptionBudget {
	e.t.Helper()
	return e.waitBudget(func(pdb *policyv1.PodDisruptionBudget) error {
		got := []int32{int32(len(listed(pdb))), pdb.Spec.MinAvailable.IntVal, pdb.Status.CurrentHealthy}
		return same("the budget's names, minAvailable and Ready members", got, []int32{names, minAvailable, ready})
	})
}

func (e *env) waitAtRest(members int32) *policyv1.PodDisruptionBudget {
	e.t.Helper()
	return e.waitState(members, members-1, members)
}

// evict sends one eviction, and returns the HTTP status of the answer.
func (e *env) evict(name string, dryRun ...string) (code int) {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: e.Namespace, Name: name},
		DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun},
	}
	e.Cluster.Client.CoreV1().RESTClient().Post().Namespace(e.Namespace).Resource("pods").Name(name).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(e.t.Context()).StatusCode(&code)
	return code
}

// mustEvict outlasts the refusals of a budget whose status is behind.
func (e *env) mustEvict(names ...string) {
	e.t.Helper()
	for _, name := range names {
		e.Eventually(func() error { return same("the answer to evicting "+name, e.evict(name), http.StatusCreated) })
	}
}

// raceEvictions evicts every pod at once, and counts the answers by HTTP status.
func (e *env) raceEvictions() map[int]int {
	names := e.Pods().Names()
	codes := make([]int, len(names))
	var evictions sync.WaitGroup
	for i, name := range names {
		evictions.Go(func() { codes[i] = e.evict(name) })
	}
	evictions.Wait()
	answers := map[int]int{}
	for _, code := range codes {
		answers[code]++
	}
	return answers
}

// wantEvictable checks by dry runs which Ready members may be evicted now, and that
// the only refusal is 429.
func (e *env) wantEvictable(want ...string) {
	e.t.Helper()
	e.Must(same("the pods that may be evicted", e.evictable(), want))
}

func (e *env) evictable() (got []string) {
	e.t.Helper()
	for _, name := range e.Pods().Where(isUp).Where(isMember).Names() {
		switch code := e.evict(name, metav1.DryRunAll); code {
		case http.StatusCreated:
			got = append(got, name)
		case http.StatusTooManyRequests:
		default:
			e.t.Fatalf("evicting %s gave %d", name, code)
		}
	}
	return got
}

func isUp(pod *corev1.Pod) bool { return cluster.IsReady(pod) && pod.DeletionTimestamp == nil }

// soonerRetries shortens the API server's ten-second Retry-After, as the
// scheduler's timers are shortened.
type soonerRetries struct{ http.RoundTripper }

func (s soonerRetries) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil && response.Header.Get("Retry-After") != "" {
		response.Header.Set("Retry-After", "1")
	}
	return response, err
}

// startDrains cordons and drains nodes, all at once, with kubectl's own library.
// Each is uncordoned when it is empty, as after a reboot. The function that it
// returns waits for them all.
func (e *env) startDrains(nodes ...string) (wait func()) {
	e.t.Helper()
	config := rest.CopyConfig(e.Cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return soonerRetries{next} })
	client, err := kubernetes.NewForConfig(config)
	e.Must(err)
	ctx, cancel := context.WithTimeout(e.t.Context(), 2*cluster.Patience)
	e.t.Cleanup(cancel)
	results := make(chan error, len(nodes))
	for _, name := range nodes {
		helper := &drain.Helper{
			Ctx: ctx, Client: client, GracePeriodSeconds: -1, EvictErrorRetryDelay: 500 * time.Millisecond,
			Out: io.Discard, ErrOut: io.Discard,
		}
		node := e.Node(name)
		e.Must(drain.RunCordonOrUncordon(helper, node, true))
		go func() {
			err := drain.RunNodeDrain(helper, name)
			if err == nil {
				err = drain.RunCordonOrUncordon(helper, node, false)
			}
			results <- err
		}()
	}
	return func() {
		e.t.Helper()
		for range nodes {
			e.Must(<-results)
		}
	}
}

// wantOneGroupAtATime checks that, ever since n members were first up together,
// those that were down were of one group and no more than limit. It returns the
// most that were down at once.
func (e *env) wantOneGroupAtATime(n, limit int) (most int) {
	e.t.Helper()
	var groups map[string]string
	e.replay(func(pods cluster.Pods) error {
		up := pods.Where(isUp)
		if groups == nil && len(up) == n {
			groups = up.Groups()
		}
		var down []string
		downGroups := sets.New[string]()
		for name, group := range groups {
			if up[name] == nil {
				down = append(down, name)
				downGroups.Insert(group)
			}
		}
		most = max(most, len(down))
		if len(downGroups) > 1 || len(down) > limit {
			return fmt.Errorf("%v of the groups %v are down", slices.Sorted(slices.Values(down)), sets.List(downGroups))
		}
		return nil
	})
	if most == 0 {
		e.t.Fatal("no member was ever down")
	}
	return most
}

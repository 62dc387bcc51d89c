// Package index holds what the scheduler knows: the objects that informers
// deliver, each policy's plan, and the places of pods that are being bound. It
// hands out immutable snapshots, and makes no request to the API server.
//
// One private lock guards all of it. Every exported method of Index takes that
// lock and is one whole transaction. Unexported methods need it held.
package index

import (
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/facts"
)

// Key names a policy.
type Key = types.NamespacedName

// ErrStale means that a decision was made on facts that have since changed.
// The change itself brings another try.
var ErrStale = errors.New("the policy or a member changed meanwhile")

// Index is safe for concurrent use.
type Index struct {
	clock clock.PassiveClock
	// failAfter is facts.FailAfter, unless a test has shortened it.
	failAfter time.Duration
	// podLister and synced are set by Watch, before the informers start.
	podLister corelisters.PodLister
	synced    []cache.InformerSynced

	mu         sync.Mutex
	profiles   map[string]Profile
	namespaces map[string]*namespace
	nodes      map[string]*corev1.Node
	// nodeView is nil if a node has changed since it was built.
	nodeView *facts.Nodes
	volumes  map[string]*facts.Volume
	prebound map[types.UID]*facts.Volume
	promised map[types.NamespacedName]*facts.Volume
	// claimRefs holds the claim that each volume names, and claimsByVolume
	// the claims that name each volume.
	claimRefs      map[string]types.NamespacedName
	claimsByVolume map[string][]types.NamespacedName
	supply         supply
	// seen holds the newest resource version that each informer has delivered.
	seen map[schema.GroupVersionResource]string

	// standingBy is true while another replica may be the one that decides.
	standingBy bool
	// revision counts the changes that can alter where a pod may go.
	revision       uint64
	recomputations uint64

	onChange func(Key, Change)
	onBound  func(*corev1.Pod)
	timings  Timings
}

// Timings receives the index's measurements of itself, under its lock.
type Timings struct {
	// Plan is called for each plan computed, and LockWait for each wait for the lock.
	Plan, LockWait func(time.Duration)
}

// namespace holds one namespace's objects by name.
type namespace struct {
	name     string
	policies map[string]*policy
	pods     map[string]*podEntry
	// families holds the pods that have a controller.
	families map[facts.Workload]map[string]*podEntry
	sets     map[string]*facts.StatefulSet
	claims   map[string]*facts.Claim
	budgets  map[string]*policyv1.PodDisruptionBudget
}

// New returns an empty index. Fill it with Watch or Load.
func New(clock clock.PassiveClock, speedup facts.Speedup) *Index {
	return &Index{
		clock:          clock,
		failAfter:      speedup.Shorten(facts.FailAfter),
		profiles:       map[string]Profile{},
		namespaces:     map[string]*namespace{},
		nodes:          map[string]*corev1.Node{},
		volumes:        map[string]*facts.Volume{},
		prebound:       map[types.UID]*facts.Volume{},
		promised:       map[types.NamespacedName]*facts.Volume{},
		claimRefs:      map[string]types.NamespacedName{},
		claimsByVolume: map[string][]types.NamespacedName{},
		supply:         newSupply(),
		seen:           map[schema.GroupVersionResource]string{},
		onChange:       func(Key, Change) {},
		onBound:        func(*corev1.Pod) {},
		timings:        Timings{Plan: func(time.Duration) {}, LockWait: func(time.Duration) {}},
	}
}

func (x *Index) lock() {
	if x.mu.TryLock() {
		return
	}
	start := time.Now()
	x.mu.Lock()
	x.timings.LockWait(time.Since(start))
}

func (x *Index) unlock() { x.mu.Unlock() }

// OnBound has bound called with the first version of a reserved pod that has
// its reserved node. It runs under the lock, so it must not call the index.
func (x *Index) OnBound(bound func(*corev1.Pod)) {
	x.lock()
	defer x.unlock()
	x.onBound = bound
}

// Measure has the index report its timings.
func (x *Index) Measure(timings Timings) {
	x.lock()
	defer x.unlock()
	x.timings = timings
}

// StandBy stops the index from planning until Lead is called. A standby's
// deal would be made without the leader's, and must never replace it.
func (x *Index) StandBy() {
	x.lock()
	defer x.unlock()
	x.standingBy = true
}

// Lead ends StandBy. Call it once the index holds all that an earlier leader wrote.
func (x *Index) Lead() {
	x.lock()
	defer x.unlock()
	x.standingBy = false
	x.invalidateAll(Everything)
}

// Keys lists the policies that exist, or that something names.
func (x *Index) Keys() []Key {
	x.lock()
	defer x.unlock()
	var keys []Key
	for _, ns := range x.namespaces {
		for _, p := range ns.policies {
			keys = append(keys, p.key)
		}
	}
	return keys
}

// Recomputations counts the plans that the index has computed.
func (x *Index) Recomputations() uint64 {
	x.lock()
	defer x.unlock()
	return x.recomputations
}

func (x *Index) ensureNamespace(name string) *namespace {
	ns := x.namespaces[name]
	if ns == nil {
		ns = &namespace{
			name:     name,
			policies: map[string]*policy{},
			pods:     map[string]*podEntry{},
			families: map[facts.Workload]map[string]*podEntry{},
			sets:     map[string]*facts.StatefulSet{},
			claims:   map[string]*facts.Claim{},
			budgets:  map[string]*policyv1.PodDisruptionBudget{},
		}
		x.namespaces[name] = ns
	}
	return ns
}

// lookup returns the state of a policy, or nil if nothing names it.
func (x *Index) lookup(key Key) *policy {
	if ns := x.namespaces[key.Namespace]; ns != nil {
		return ns.policies[key.Name]
	}
	return nil
}

// prune drops a policy's state, which may be nil, and then the namespace, once
// they are empty.
func (x *Index) prune(ns *namespace, p *policy) {
	if p != nil && p.stored == nil && len(p.pods)+len(p.sets)+len(p.recorded) == 0 {
		delete(ns.policies, p.key.Name)
		x.onChange(p.key, Everything)
	}
	if len(ns.policies)+len(ns.pods)+len(ns.sets)+len(ns.claims)+len(ns.budgets) == 0 {
		delete(x.namespaces, ns.name)
	}
}

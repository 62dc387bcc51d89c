// Package membership is the scheduler's live index of policies and their
// members. Informers feed it, it feeds the pure decisions in placement and
// seeds, it makes every reservation, and it is the roster's one writer.
//
// The package is not a stable API.
package membership

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// Key names a policy.
type Key = types.NamespacedName

// Config is what an Index needs.
type Config struct {
	// Informers must not have been started.
	Informers informers.SharedInformerFactory
	Dynamic   dynamic.Interface
	Metadata  metadata.Interface
	Clock     clock.PassiveClock
}

// Index is safe for concurrent use. No method holds its lock across a request.
type Index struct {
	policyClient dynamic.NamespaceableResourceInterface
	metadata     metadata.Interface
	podLister    corelisters.PodLister
	clock        clock.PassiveClock
	synced       []cache.InformerSynced
	window       window

	mu         sync.Mutex
	profiles   map[string]Profile
	namespaces map[string]*namespace
	nodes      map[string]*corev1.Node
	// nodeView is nil if a node has changed since it was built.
	nodeView *placement.Nodes
	volumes  map[string]*placement.Volume
	prebound map[types.UID]*placement.Volume
	// seen holds the newest resource version that each handler has applied.
	seen     map[schema.GroupVersionResource]string
	listener func(Key)
	// revision stamps each change that can alter where a pod may go.
	revision       uint64
	recomputations uint64
	carrier        carrier
}

// namespace holds one namespace's objects by name.
type namespace struct {
	name     string
	policies map[string]*policy
	pods     map[string]*podEntry
	// families holds the pods that have a controller.
	families map[placement.Workload]map[string]*podEntry
	sets     map[string]*setEntry
	claims   map[string]*placement.Claim
}

// New returns an index that fills once the informers start.
func New(config Config) (*Index, error) {
	x := &Index{
		policyClient: config.Dynamic.Resource(v1alpha1.Resource()),
		metadata:     config.Metadata,
		podLister:    config.Informers.Core().V1().Pods().Lister(),
		clock:        config.Clock,
		carrier:      newCarrier(),
		profiles:     map[string]Profile{},
		namespaces:   map[string]*namespace{},
		nodes:        map[string]*corev1.Node{},
		volumes:      map[string]*placement.Volume{},
		prebound:     map[types.UID]*placement.Volume{},
		seen:         map[schema.GroupVersionResource]string{},
		listener:     func(Key) {},
	}
	return x, x.watch(config.Informers)
}

// Listen calls changed whenever something that a policy depends on changes. It
// runs under the index's lock, so it must only note the key.
func (x *Index) Listen(changed func(Key)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.listener = changed
}

// Keys lists the policies that exist, or that something names.
func (x *Index) Keys() []Key {
	x.mu.Lock()
	defer x.mu.Unlock()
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
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.recomputations
}

func (x *Index) namespace(name string) *namespace {
	ns := x.namespaces[name]
	if ns == nil {
		ns = &namespace{
			name:     name,
			policies: map[string]*policy{},
			pods:     map[string]*podEntry{},
			families: map[placement.Workload]map[string]*podEntry{},
			sets:     map[string]*setEntry{},
			claims:   map[string]*placement.Claim{},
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

// tidy drops a policy's state, which may be nil, and then the namespace, once
// they are empty.
func (x *Index) tidy(ns *namespace, p *policy) {
	if p != nil && p.stored == nil && len(p.pods)+len(p.sets)+len(p.recorded) == 0 {
		delete(ns.policies, p.key.Name)
	}
	if len(ns.policies)+len(ns.pods)+len(ns.sets)+len(ns.claims) == 0 {
		delete(x.namespaces, ns.name)
	}
}

// refresh has a policy's plan computed again, after a change that cannot alter
// where a pod may go.
func (x *Index) refresh(p *policy) {
	p.stale = true
	x.listener(p.key)
}

// revise is refresh for a change that can: attempts under way are checked
// again, and waiting pods are woken.
func (x *Index) revise(p *policy) {
	x.revision++
	p.revision = x.revision
	x.refresh(p)
}

// Package core joins the index to what feeds it and what acts on it.
package core

import (
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/binding"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policyclient"
	"bulkhead.dev/bulkhead/internal/seeding"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Config is what a Core needs.
type Config struct {
	// Informers must not have been started.
	Informers informers.SharedInformerFactory
	Dynamic   dynamic.Interface
	Metadata  metadata.Interface
	Clock     clock.PassiveClock
	Speedup   facts.Speedup
}

// Core is the parts that one scheduler's plugins and controller share.
type Core struct {
	Index *index.Index
	// Writer has a client only for policies. Give it one for the rest with Using.
	Writer   *apiwriter.Writer
	Seeder   *seeding.Seeder
	Attempts *binding.Attempts
	Speedup  facts.Speedup

	metadata metadata.Interface
}

// New returns a Core whose index fills once the informers start.
func New(config Config) (*Core, error) {
	policies := policyclient.New(config.Dynamic)
	informer, err := policies.NewInformer()
	if err != nil {
		return nil, err
	}
	// The factory starts it, and the scheduler waits for it, with the others.
	informer = config.Informers.InformerFor(&v1alpha1.IsolationPolicy{},
		func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer { return informer })

	c := &Core{Index: index.New(config.Clock, config.Speedup), Speedup: config.Speedup, metadata: config.Metadata}
	c.Writer = apiwriter.New(c.Index, policies)
	c.Seeder = seeding.New(c.Index, config.Clock)
	c.Attempts = binding.New(c.Index, c.Writer, c.Seeder)
	return c, c.Index.Watch(config.Informers, informer)
}

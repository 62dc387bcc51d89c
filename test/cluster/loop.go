package cluster

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const loopWorkers = 4

// loop calls reconcile for each object that changes, until it succeeds.
type loop struct {
	informer  cache.SharedIndexInformer
	queue     workqueue.TypedRateLimitingInterface[cache.ObjectName]
	reconcile func(context.Context, cache.ObjectName) error
}

func newLoop(informer cache.SharedIndexInformer, reconcile func(context.Context, cache.ObjectName) error) (*loop, error) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](5*time.Millisecond, time.Second)
	l := &loop{informer: informer, queue: workqueue.NewTypedRateLimitingQueue(backoff), reconcile: reconcile}
	return l, onChange(informer, l.queue.Add)
}

// onChange calls handle for each object that is added, updated or deleted.
func onChange(informer cache.SharedIndexInformer, handle func(cache.ObjectName)) error {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			handle(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, object any) { changed(object) },
		DeleteFunc: changed,
	})
	return err
}

// revisit queues the objects that have a value in one of the informer's indexes.
func (l *loop) revisit(index, value string) {
	keys, _ := l.informer.GetIndexer().IndexKeys(index, value) // It fails only for an unknown index.
	for _, key := range keys {
		if name, err := cache.ParseObjectName(key); err == nil {
			l.queue.Add(name)
		}
	}
}

func (l *loop) run(ctx context.Context) {
	var workers sync.WaitGroup
	for range loopWorkers {
		workers.Go(func() {
			for l.step(ctx) {
			}
		})
	}
	<-ctx.Done()
	l.queue.ShutDown()
	workers.Wait()
}

func (l *loop) step(ctx context.Context) bool {
	name, stopped := l.queue.Get()
	if stopped {
		return false
	}
	defer l.queue.Done(name)
	if err := l.reconcile(ctx, name); err != nil && !apierrors.IsNotFound(err) {
		l.queue.AddRateLimited(name)
	} else {
		l.queue.Forget(name)
	}
	return true
}

package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Version is one version of an object.
type Version[T metav1.Object] struct {
	Object T
	// Deleted is true if the object ended with this version.
	Deleted bool
	// Revision orders versions. With one etcd, it does so across resources.
	Revision int64
}

// Watchable is the part of a typed client that [Record] uses.
type Watchable[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Recorder keeps every version of some objects. Unlike an informer it never
// skips one: if its watch cannot resume, it reports that.
type Recorder[T metav1.Object] struct {
	list func(context.Context) ([]Version[T], string, error)

	mu       sync.Mutex
	versions []Version[T]
	latest   map[types.UID]Version[T]
	err      error
}

// Record records the objects of type T that a client lists, until ctx ends.
func Record[T metav1.Object, L runtime.Object](ctx context.Context, client Watchable[L]) (*Recorder[T], error) {
	r := &Recorder[T]{
		latest: map[types.UID]Version[T]{},
		list:   func(ctx context.Context) ([]Version[T], string, error) { return listVersions[T](ctx, client) },
	}
	initial, resourceVersion, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, version := range initial {
		r.add(version, nil)
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, resourceVersion, &cache.ListWatch{WatchFuncWithContext: client.Watch})
	if err != nil {
		return nil, err
	}
	go func() {
		for event := range watcher.ResultChan() {
			r.add(newVersion[T](event))
		}
	}()
	return r, nil
}

// Versions waits for the watch to catch up with a fresh list, and returns
// every version so far.
func (r *Recorder[T]) Versions(ctx context.Context) ([]Version[T], error) {
	r.mu.Lock()
	gone := map[types.UID]bool{}
	for uid := range r.latest {
		gone[uid] = true
	}
	r.mu.Unlock()
	live, _, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, version := range live {
		delete(gone, version.Object.GetUID())
	}

	var versions []Version[T]
	err = Poll(ctx, Patience, func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.err != nil {
			return Permanent(r.err)
		}
		for _, version := range live {
			if r.latest[version.Object.GetUID()].Revision < version.Revision {
				return fmt.Errorf("the watch has not shown revision %d of %s", version.Revision, version.Object.GetName())
			}
		}
		for uid := range gone {
			if last := r.latest[uid]; !last.Deleted {
				return fmt.Errorf("the watch has not shown the deletion of %s", last.Object.GetName())
			}
		}
		versions = slices.Clone(r.versions)
		return nil
	})
	return versions, err
}

func (r *Recorder[T]) add(version Version[T], err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.err = fmt.Errorf("the recording has a gap: %w", err)
		return
	}
	r.versions = append(r.versions, version)
	r.latest[version.Object.GetUID()] = version
}

func listVersions[T metav1.Object, L runtime.Object](ctx context.Context, client Watchable[L]) ([]Version[T], string, error) {
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, "", err
	}
	header, err := meta.ListAccessor(list)
	if err != nil {
		return nil, "", err
	}
	var versions []Version[T]
	err = meta.EachListItem(list, func(object runtime.Object) error {
		version, err := newVersion[T](watch.Event{Type: watch.Added, Object: object})
		versions = append(versions, version)
		return err
	})
	return versions, header.GetResourceVersion(), err
}

func newVersion[T metav1.Object](event watch.Event) (Version[T], error) {
	object, ok := event.Object.(T)
	if !ok {
		return Version[T]{}, apierrors.FromObject(event.Object)
	}
	revision, err := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return Version[T]{Object: object, Deleted: event.Type == watch.Deleted, Revision: revision}, err
}

package controller

import (
	"sync"

	"bulkhead.dev/bulkhead/internal/index"
)

// byPolicy is what a loop remembers of each policy between syncs. Syncs of
// different policies run at once. The zero value is empty.
type byPolicy[V any] struct {
	mu     sync.Mutex
	values map[index.Key]V
}

func (b *byPolicy[V]) get(key index.Key) (value V, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	value, ok = b.values[key]
	return value, ok
}

func (b *byPolicy[V]) set(key index.Key, value V) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.values == nil {
		b.values = map[index.Key]V{}
	}
	b.values[key] = value
}

func (b *byPolicy[V]) forget(key index.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.values, key)
}

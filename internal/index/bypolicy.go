package index

import "sync"

// ByPolicy is what a user of the index remembers of each policy. It is safe for
// concurrent use, and its zero value is empty.
type ByPolicy[V any] struct {
	mu     sync.Mutex
	values map[Key]V
}

// Get returns a policy's value, if it has one.
func (b *ByPolicy[V]) Get(key Key) (value V, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	value, ok = b.values[key]
	return value, ok
}

// Set replaces a policy's value.
func (b *ByPolicy[V]) Set(key Key, value V) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.values == nil {
		b.values = map[Key]V{}
	}
	b.values[key] = value
}

// Forget removes a policy's value.
func (b *ByPolicy[V]) Forget(key Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.values, key)
}

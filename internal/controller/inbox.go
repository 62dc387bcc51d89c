package controller

import (
	"context"
	"sync"

	"bulkhead.dev/bulkhead/internal/index"
)

// inbox gathers changes. The index reports them under its lock, so adding one never waits for a loop.
type inbox struct {
	mu      sync.Mutex
	changes map[index.Key]index.Change
	filled  chan struct{}
}

func newInbox() *inbox {
	return &inbox{changes: map[index.Key]index.Change{}, filled: make(chan struct{}, 1)}
}

func (b *inbox) add(key index.Key, change index.Change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changes[key] |= change
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

// take waits for changes, and returns all that there are. It returns none if the context ends.
func (b *inbox) take(ctx context.Context) map[index.Key]index.Change {
	select {
	case <-ctx.Done():
		return nil
	case <-b.filled:
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	changes := b.changes
	b.changes = map[index.Key]index.Change{}
	return changes
}

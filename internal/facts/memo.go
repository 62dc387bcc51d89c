package facts

import "sync"

// memoLimit bounds a memo while the nodes stand still and workloads come and go.
const memoLimit = 1 << 15

// Memo remembers answers by key. Its zero value is ready, and it is safe for concurrent use.
type Memo[T any] struct {
	mu      sync.Mutex
	answers map[string]T
}

// Get returns the answer for a key, and computes it if need be. It holds no
// lock while it computes, because one answer may need another.
func (m *Memo[T]) Get(key string, compute func() T) T {
	m.mu.Lock()
	answer, ok := m.answers[key]
	m.mu.Unlock()
	if ok {
		return answer
	}
	answer = compute()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= memoLimit {
		m.answers = map[string]T{}
	}
	m.answers[key] = answer
	return answer
}

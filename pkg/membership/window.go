package membership

import (
	"context"
	"sync"
	"time"
)

const (
	// windowSize keeps a backlog within the streams of one HTTP/2 connection.
	// Past them the client dials a connection for every waiting request, and
	// the Lease's renewal drowns with the rest.
	windowSize = 64
	// windowPatience is how long one bind can hold up the binds of other policies.
	windowPatience = 2 * time.Second
)

// window keeps the scheduling cycle from running far ahead of the API server.
// The framework starts a binding cycle for every pod, however many are under way.
type window struct {
	mu sync.Mutex
	// recent holds a channel for each of the latest binds, oldest first. It is
	// closed once that bind is over or overdue.
	recent []<-chan struct{}
}

// enter notes a bind, and returns the function that ends it.
func (w *window) enter() (leave func()) {
	bind, leave := context.WithTimeout(context.Background(), windowPatience)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent = append(w.recent, bind.Done())
	return leave
}

func (w *window) await(ctx context.Context) {
	w.mu.Lock()
	if len(w.recent) < windowSize {
		w.mu.Unlock()
		return
	}
	oldest := w.recent[0]
	w.recent = w.recent[1:]
	w.mu.Unlock()
	select {
	case <-oldest:
	case <-ctx.Done():
	}
}

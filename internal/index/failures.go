package index

import (
	"maps"
	"slices"
	"time"
)

// failureSettle is how long a failure keeps its wording. Each new wording
// brings another try, so one that never repeats would defeat every back-off.
const failureSettle = 30 * time.Second

// failure is why one kind of write keeps failing for a policy.
type failure struct {
	message string
	since   time.Time
}

// NoteFailure records why one concern's writes keep failing, for the policy's
// status and its waiting pods. An empty message ends the failure.
func (x *Index) NoteFailure(key Key, concern, message string) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil {
		return
	}
	switch known := p.failures[concern]; {
	case message == known.message:
		return
	case message == "":
		delete(p.failures, concern)
	case x.clock.Since(known.since) < failureSettle:
		return
	case p.failures == nil:
		p.failures = map[string]failure{concern: {message, x.clock.Now()}}
	default:
		p.failures[concern] = failure{message, x.clock.Now()}
	}
	if p.stored == nil {
		// With no policy to hold a status, it is the pods' reason for waiting.
		x.invalidatePlacement(p, PodsChanged)
	}
	x.onChange(key, FindingsChanged)
}

func (p *policy) failureMessages() (messages []string) {
	for _, concern := range slices.Sorted(maps.Keys(p.failures)) {
		messages = append(messages, p.failures[concern].message)
	}
	return messages
}

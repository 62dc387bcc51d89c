package cluster

import (
	"bytes"
	"path"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/endpoints/request"
)

// Action is what a [Proxy] does with a request.
type Action int

// A delayed or held request is dropped if its client gives up or dies, so no
// write starts after its client has seen it fail.
const (
	// Pass forwards the request. It serves to count, or to shadow a later rule.
	Pass Action = iota
	// Fail answers with an error and forwards nothing.
	Fail
	// Delay forwards the request after Rule.Delay.
	Delay
	// Hold forwards the request once the fault is released.
	Hold
	// CommitThenFail forwards the request, and then answers with an error.
	CommitThenFail
	// Stall holds back the events of watches, open ones too, until the fault
	// is released. It needs the Verb watch.
	Stall
)

// Rule picks requests and says what happens to them. An empty field matches
// anything, except that an empty Verb matches only writes.
type Rule struct {
	// Verb is a Kubernetes verb, such as create, update, patch or list.
	Verb string
	// Resource includes any subresource: pods, pods/binding, isolationpolicies/status.
	Resource        string
	Namespace, Name string
	BodyContains    string

	Action Action
	Delay  time.Duration
	// Code is the HTTP status of an error. The default is 500.
	Code int
	// Times limits how many requests the rule takes, if it is not zero.
	Times int
}

func (r Rule) picks(info *request.RequestInfo, write bool, body []byte) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	return (r.Verb == info.Verb || r.Verb == "" && write) &&
		matches(r.Resource, path.Join(info.Resource, info.Subresource)) &&
		matches(r.Namespace, info.Namespace) && matches(r.Name, info.Name) && bytes.Contains(body, []byte(r.BodyContains))
}

// Fault is a rule in force.
type Fault struct {
	proxy    *Proxy
	rule     Rule
	hits     int
	released chan struct{}
}

// Hits counts the requests that the fault has taken.
func (f *Fault) Hits() int {
	f.proxy.mu.Lock()
	defer f.proxy.mu.Unlock()
	return f.hits
}

// Release ends the fault, and lets the requests that it holds go on.
func (f *Fault) Release() {
	f.proxy.mu.Lock()
	defer f.proxy.mu.Unlock()
	if i := slices.Index(f.proxy.faults, f); i >= 0 {
		f.proxy.faults = slices.Delete(f.proxy.faults, i, i+1)
		close(f.released)
	}
}

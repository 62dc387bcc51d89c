package cluster

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

// Proxy stands between a scheduler and the API server, to count its writes
// and to make them fail.
type Proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy
	parser  request.RequestInfoFactory

	mu     sync.Mutex
	faults []*Fault
	writes map[string]map[string]int // by namespace, then resource
}

// StartProxy starts a proxy, which runs until the cluster stops. It adds no
// credentials: a client has the rights that it would have without it.
func (c *Cluster) StartProxy() (*Proxy, error) {
	upstream, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(c.credentials.certFile, c.credentials.keyFile)
	if err != nil {
		return nil, err
	}
	// Killed clients are routine here, and each would be logged.
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{
		forward: &httputil.ReverseProxy{
			Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
			Transport: transport,
			ErrorLog:  quiet,
		},
		parser: request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")},
		writes: map[string]map[string]int{},
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2 = true
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	p.server.Config.ErrorLog = quiet
	p.server.StartTLS()
	// Unlike the test server's Close, this does not wait for open watches.
	c.onStop(func() { _ = p.server.Config.Close() })
	return p, nil
}

// URL returns the proxy's address, for rest.Config.Host.
func (p *Proxy) URL() string { return p.server.URL }

// Inject puts a rule in force. The oldest rule that matches a request takes it.
func (p *Proxy) Inject(rule Rule) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	fault := &Fault{proxy: p, rule: rule, released: make(chan struct{})}
	p.faults = append(p.faults, fault)
	return fault
}

// Writes counts the writes tried so far in a namespace, by Rule.Resource.
// metav1.NamespaceAll counts them everywhere.
func (p *Proxy) Writes(namespace string) map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := map[string]int{}
	maps.Copy(counts, p.writes[namespace])
	return counts
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	info, err := p.parser.NewRequestInfo(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	if info.Verb == "watch" {
		w = stallingWriter{ResponseWriter: w, proxy: p, info: info, gone: r.Context().Done()}
	}
	fault := p.take(info, r.Method != http.MethodGet, body)
	if fault == nil {
		p.forward.ServeHTTP(w, r)
		return
	}
	switch fault.rule.Action {
	case Pass, Stall:
	case CommitThenFail:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		fallthrough
	case Fail:
		writeFailure(w, info, cmp.Or(fault.rule.Code, http.StatusInternalServerError))
		return
	case Delay:
		select {
		case <-time.After(fault.rule.Delay):
		case <-r.Context().Done():
		}
	case Hold:
		select {
		case <-fault.released:
		case <-r.Context().Done():
		}
	}
	if r.Context().Err() == nil {
		p.forward.ServeHTTP(w, r)
	}
}

// stallingWriter asks the proxy before each part of a watch's response.
type stallingWriter struct {
	http.ResponseWriter
	proxy *Proxy
	info  *request.RequestInfo
	gone  <-chan struct{}
}

func (w stallingWriter) Write(data []byte) (int, error) {
	if fault := w.proxy.stallOf(w.info); fault != nil {
		select {
		case <-fault.released:
		case <-w.gone:
		}
	}
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the reverse proxy flush each event.
func (w stallingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// take counts a request, and returns the fault that applies to it, if any.
func (p *Proxy) take(info *request.RequestInfo, write bool, body []byte) *Fault {
	resource := path.Join(info.Resource, info.Subresource)
	p.mu.Lock()
	defer p.mu.Unlock()
	if write {
		for namespace := range sets.New(info.Namespace, metav1.NamespaceAll) {
			if p.writes[namespace] == nil {
				p.writes[namespace] = map[string]int{}
			}
			p.writes[namespace][resource]++
		}
	}
	for _, fault := range p.faults {
		if rule := fault.rule; rule.picks(info, write, body) && (rule.Times == 0 || fault.hits < rule.Times) {
			fault.hits++
			return fault
		}
	}
	return nil
}

// stallOf returns the fault that holds back an open watch, if any.
func (p *Proxy) stallOf(watch *request.RequestInfo) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fault := range p.faults {
		if fault.rule.Action == Stall && fault.rule.picks(watch, false, nil) {
			return fault
		}
	}
	return nil
}

func writeFailure(w http.ResponseWriter, info *request.RequestInfo, code int) {
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	status := apierrors.NewGenericServerResponse(code, info.Verb, resource, info.Name, "injected fault", 0, false).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // The client may be gone.
}

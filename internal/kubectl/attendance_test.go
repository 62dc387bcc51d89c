package kubectl

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/sketch"
)

// A real API server has this machine's clock, so it cannot show these.
func TestALeaseIsJudgedByTheServersClock(t *testing.T) {
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	for _, tc := range []struct {
		name            string
		ahead, age      time.Duration
		code            int
		absent, unknown string
	}{
		{name: "held, on a server that is behind", ahead: -time.Hour, code: http.StatusOK},
		{name: "run out, on one that is ahead", ahead: time.Hour, age: time.Minute, code: http.StatusOK, absent: "was last renewed"},
		{name: "gone", code: http.StatusNotFound, absent: "does not exist"},
		{name: "hidden", code: http.StatusForbidden, unknown: "leaseReaders"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				now := time.Now().Add(tc.ahead).UTC()
				w.Header().Set("Date", now.Format(http.TimeFormat))
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(tc.code)
				fmt.Fprintf(w, `{"spec": {"holderIdentity": "a", "leaseDurationSeconds": 15, "renewTime": %q}}`, now.Add(-tc.age).Format(metav1.RFC3339Micro))
			}))
			defer server.Close()
			flags := genericclioptions.NewConfigFlags(false)
			flags.APIServer = &server.URL
			c, err := connect(flags)
			if err != nil {
				t.Fatal(err)
			}
			a, err := c.readAttendance(t.Context(), sketch.Stored(t, "status: {lease: {namespace: infra, name: bulkhead}}")...)
			key := index.Key{Namespace: "ns", Name: "db"}
			says := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if err != nil || !says(a.absent[key], tc.absent) || !says(a.unknown[key], tc.unknown) {
				t.Errorf("got %+v and %v, want %q and %q", a, err, tc.absent, tc.unknown)
			}
		})
	}
}

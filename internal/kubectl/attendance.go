package kubectl

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// attendance says, by policy, why no scheduler looks after it, or why that cannot be told.
// A policy that no scheduler has reported on yet is in neither.
type attendance struct{ absent, unknown map[index.Key]string }

// readAttendance reads the Lease that each policy's status names. A status is not
// written at rest, so it looks the same whether or not a scheduler runs.
func (c *client) readAttendance(ctx context.Context, stored ...*policies.Stored) (attendance, error) {
	a := attendance{absent: map[index.Key]string{}, unknown: map[index.Key]string{}}
	read := map[v1alpha1.LeaseReference]error{}
	absences := map[v1alpha1.LeaseReference]string{}
	for _, policy := range stored {
		key, lease := index.Key{Namespace: policy.Namespace, Name: policy.Name}, policy.Status.Lease
		if lease == nil {
			if policy.Status.ObservedGeneration > 0 {
				a.unknown[key] = "there is no telling whether the scheduler runs, because it names no Lease: it is older than this plugin, or has leader election off"
			}
			continue
		}
		if _, known := read[*lease]; !known {
			absences[*lease], read[*lease] = c.whyUnheld(ctx, *lease)
		}
		switch err := read[*lease]; {
		case apierrors.IsForbidden(err):
			a.unknown[key] = fmt.Sprintf("there is no telling whether the scheduler runs, because you may not get its Lease, %s/%s: "+
				"see the chart's leaseReaders", lease.Namespace, lease.Name)
		case err != nil:
			return a, err
		case absences[*lease] != "":
			a.absent[key] = fmt.Sprintf("no scheduler is running: its Lease, %s/%s, %s", lease.Namespace, lease.Name, absences[*lease])
		}
	}
	return a, nil
}

// whyUnheld returns "" for a Lease that is held.
func (c *client) whyUnheld(ctx context.Context, name v1alpha1.LeaseReference) (string, error) {
	lease, err := c.CoordinationV1().Leases(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "does not exist", nil
	case err != nil:
		return "", err
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil:
		return "has no holder", nil
	case c.clock.now().Sub(lease.Spec.RenewTime.Time) > time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second:
		return "was last renewed at " + facts.Clock(lease.Spec.RenewTime.Time), nil
	}
	return "", nil
}

// serverClock tells the time by the API server's answers. A laptop's may be off by more than a Lease lasts.
type serverClock struct{ ahead atomic.Int64 }

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *serverClock) watch(next http.RoundTripper) http.RoundTripper { return datedTransport{next, c} }

type datedTransport struct {
	next  http.RoundTripper
	clock *serverClock
}

func (t datedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			t.clock.ahead.Store(int64(time.Until(date)))
		}
	}
	return response, err
}

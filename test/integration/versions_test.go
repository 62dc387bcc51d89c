package integration

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"bulkhead.dev/bulkhead/test/cluster"
)

func (e *env) wantEmulating(scheduler replica, version string) {
	e.t.Helper()
	metrics, err := scheduler.Metrics(e.t.Context())
	e.Must(err)
	_, emulating := metrics.Sum("version_info", fmt.Sprintf("emulation=%q", version))
	e.Must(same("emulating "+version, emulating, true))
}

// serverVersion returns the version that the API server acts as.
func (e *env) serverVersion() *version.Version {
	e.t.Helper()
	info, err := e.Cluster.Client.Discovery().ServerVersion()
	e.Must(err)
	return version.MustParseMajorMinor(info.EmulationMajor + "." + info.EmulationMinor)
}

func TestTheUsersEmulatedVersionIsKept(t *testing.T) {
	e := apart(t)
	e.wantEmulating(e.startWith("--emulated-version="+cluster.Oldest), cluster.Oldest)
}

func TestTheControlPlaneIsUpgradedUnderARunningScheduler(t *testing.T) {
	// Under `make test-skew`, the old control plane is the real one of that version.
	var options cluster.Options
	if os.Getenv(cluster.EnvControlPlane) == "" {
		options.Emulate = cluster.Oldest
	}
	e := apartWith(t, options)
	old, scheduler := e.serverVersion(), e.startReplica()
	if old.String() == cluster.Newest {
		t.Skip("there is no later version to upgrade to")
	}
	e.wantEmulating(scheduler, old.String())
	e.guard(spec{Seeds: atBind(), Disruption: upTo("1")}, withDisks(3))

	next := old.AddMinor(1)
	e.Must(e.Cluster.Upgrade(t.Context(), next.String()))
	e.Must(same("the server's version", e.serverVersion().String(), next.String()))

	// A watch does not outlast its server.
	e.history = e.RecordPods()
	e.Scale(db, 6)
	before := e.WaitReady(6)
	e.wantGroups(before, inOrder("a", "b", "c", "a", "b", "c"))
	e.waitAtRest(6)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.mustEvict("db-0")
	e.Must(same("an eviction in another group", e.evict("db-1"), http.StatusTooManyRequests))
	e.waitReplaced(before, "db-0")
	e.waitSeeds("db-1", "db-2", "db-3")
	e.SetReady(true, "db-0")
	e.waitReadyCount(6)
	e.wantNeverMoved()
	e.wantNeverMixed()

	scheduler.Stop()
	e.wantEmulating(e.startReplica(), next.String())
	e.wantGroups(e.restart("db-4"), inOrder("a", "b", "c", "a", "b", "c"))
}

package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestWhichClaimsMayHoldOlderData(t *testing.T) {
	ask := func(c *cluster) string {
		m := c.plan().Member("db-0")
		return fmt.Sprint(slices.Collect(m.Disks())[0].Inherited)
	}
	// The policy is from minute 0.
	made := func(claimAt, volumeAt int, edits ...func(*cluster)) func(*cluster) {
		return oneMember(func(c *cluster) {
			c.disk("db-0", "a").CreationTimestamp = minute(volumeAt)
			c.claim("data-db-0").CreationTimestamp, c.claim("data-db-0").UID = minute(claimAt), "uid"
			for _, edit := range edits {
				edit(c)
			}
		})
	}
	provisioned := func(c *cluster) { c.claim("data-db-0").Annotations[selectedNode] = "a1" }
	restored := func(c *cluster) {
		c.claim("data-db-0").Spec.DataSourceRef = &corev1.TypedObjectReference{Kind: "VolumeSnapshot", Name: "nightly"}
	}
	renamed := func(was v1alpha1.WasReady) func(*cluster) {
		return func(c *cluster) {
			c.annotate("data-db-0", "old-0", "x")
			c.claim("data-db-0").Annotations[v1alpha1.AnnotationWasReady] = string(was)
		}
	}
	namedAfterItsClaim := func(c *cluster) { c.claim("data-db-0").UID = types.UID(c.claim("data-db-0").Spec.VolumeName) }
	neverReady := func(c *cluster) {
		c.annotate("data-db-0", "db-0", "x")
		c.claim("data-db-0").Annotations[v1alpha1.AnnotationWasReady] = string(v1alpha1.WasReadyFalse)
	}
	runScenarios(t, ask, []scenario{
		{name: "as old, provisioned at once", build: made(0, 0, namedAfterItsClaim), want: "false"},
		{name: "older, but recorded as never Ready", build: made(-1, -1, neverReady), want: "false"},
		{name: "older than the policy", build: made(-1, -1, provisioned), want: "true"},
		{name: "younger", build: made(1, 1), want: "false"},
		{name: "as old, on a given volume", build: made(0, 0), want: "true"},
		{name: "as old, provisioned empty", build: made(0, 0, provisioned), want: "false"},
		{name: "older, but provisioned empty since", build: made(-1, 1, provisioned), want: "false"},
		{name: "even before its volume is seen", build: made(-1, 1, provisioned, func(c *cluster) { c.volumes = nil }), want: "false"},
		{name: "filled from a snapshot", build: made(1, 1, provisioned, restored), want: "true"},
		{name: "Ready under another name", build: made(1, 1, renamed(v1alpha1.WasReadyTrue)), want: "true"},
		{name: "never Ready under another name", build: made(1, 1, renamed(v1alpha1.WasReadyFalse)), want: "false"},
	})
}

func TestACopiedRecordGivesItsMemberNoClaim(t *testing.T) {
	ask := func(c *cluster) string {
		var owners []string
		for _, m := range c.plan().Members {
			owners = append(owners, fmt.Sprintf("%s:%d", m.Name, len(m.Claims)))
		}
		return strings.Join(owners, " ")
	}
	copied := func(member string, replicas int) func(*cluster) {
		return func(c *cluster) {
			c.set("db", replicas)
			c.annotate("data-db-1", member, "a")
		}
	}
	runScenarios(t, ask, []scenario{
		{name: "a clone", build: copied("db-0", 2), want: "db-0:0 db-1:1"},
		{name: "a renamed set", build: copied("old-1", 2), want: "db-0:0 db-1:1"},
		{name: "unless no other member wants it", build: copied("old-1", 1), want: "db-0:0 old-1:1"},
	})
}

func TestAwaitingADisk(t *testing.T) {
	ask := func(c *cluster) string { return fmt.Sprint(c.plan().Member("p").AwaitsDisk()) }
	runScenarios(t, ask, []scenario{
		{name: "no claims", build: func(c *cluster) { c.pod("p") }, want: "false"},
		{name: "a claim that is not its own", build: func(c *cluster) { mount(c.pod("p"), "v", c.claim("shared").Name) }, want: "true"},
		{name: "once that is bound", want: "false", build: func(c *cluster) {
			mount(c.pod("p"), "v", "shared")
			c.claim("shared").Status.Phase = corev1.ClaimBound
		}},
		{name: "an ephemeral volume", want: "true", build: func(c *cluster) {
			c.pod("p").Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}}}
		}},
	})
}

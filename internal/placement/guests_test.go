package placement_test

import (
	"strings"
	"testing"
)

func TestWhoIsAGuest(t *testing.T) {
	ask := func(c *cluster) string {
		var guests []string
		for _, m := range c.plan().Members {
			if m.Guest {
				guests = append(guests, m.Name)
			}
		}
		return strings.Join(guests, " ")
	}
	owned := func(c *cluster, name, apiVersion, kind string) {
		c.pod(name).OwnerReferences = ownedBy(apiVersion, kind, name)
	}
	job := func(c *cluster) { owned(c, "backup", "batch/v1", "Job") }
	hook := func(c *cluster) { c.pod("check").Annotations = map[string]string{"helm.sh/hook": "test"} }
	runScenarios(t, ask, []scenario{
		{name: "any passing pod beside a StatefulSet", want: "backup check web-v1-p", build: func(c *cluster) {
			c.set("db", 1)
			job(c)
			hook(c)
			c.pod("web-v1-p")
		}},
		{name: "even one that is scaled to zero", want: "web-v1-p", build: func(c *cluster) {
			c.set("db", 0)
			c.settle("db-0", "a")
			c.pod("web-v1-p")
		}},
		{name: "but not one that was deleted", build: func(c *cluster) { c.settle("db-0", "a"); c.pod("web-v1-p") }},
		{name: "a Job or a hook beside a Deployment", build: func(c *cluster) { job(c); hook(c); c.pod("web-v1-p") }, want: "backup check"},
		{name: "not a bare pod beside one", build: func(c *cluster) { c.create("p web-v1-p") }},
		{name: "nor a Job by itself", build: job},
		{name: "stableNames remembers none of them", want: "agent backup check", build: func(c *cluster) {
			c.spec.StableNames = true
			owned(c, "broker", "example.com/v1", "PodSet")
			owned(c, "worker", "example.com/v1", "Job")
			owned(c, "agent", "apps/v1", "DaemonSet")
			job(c)
			hook(c)
		}},
	})
}

func TestAGuestMayJoinTheMemberWhoseLocalDiskItMounts(t *testing.T) {
	c := newCluster("a1 b1 c1")
	c.groups("x y z")
	c.set("db", 3)
	expect(t, "nodes", c.schedule("db-0 db-1 db-2"), "a1 b1 c1")
	c.disk("db-1", "b1")
	mount(c.pod("backup"), "source", "data-db-1")
	expect(t, "allowed", c.allowed("backup"), "b1")
}

package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestFindings(t *testing.T) {
	ask := func(c *cluster) string {
		plan := c.plan()
		return strings.Join(slices.Concat(plan.SharedDomains(), plan.OverCapacity(), plan.Uneven()), "; ")
	}
	adopt := func(c *cluster, zones string) {
		c.set("db", len(zones))
		for i, zone := range zones {
			c.run(fmt.Sprint("db-", i), string(zone)+"1", "")
		}
	}
	runScenarios(t, ask, []scenario{
		{name: "even within one", build: func(c *cluster) { adopt(c, "ccab") }},
		{name: "even by weight", build: func(c *cluster) { c.groups("x=a y=b", 6, 2); adopt(c, "aaab") }},
		{name: "uneven", build: func(c *cluster) { adopt(c, "aab") }, want: "StatefulSet/db has a: 2, b: 1, c: 0"},
		{name: "over capacity", build: func(c *cluster) { c.groups("x=a y=b z=c", 3, 3, 3); adopt(c, "aaaabbccc") },
			want: `group "x" has 4 members and numInstances 3; StatefulSet/db has x: 4, y: 2, z: 3`},
		{name: "a set for each rack is no imbalance", build: func(c *cluster) {
			c.set("db", 3).Spec.Template.Labels[v1alpha1.LabelRequestedGroup] = "b"
		}},
		{name: "a surge is not over capacity", build: func(c *cluster) { c.groups("x", 1); c.schedule("web-v1-p web-v2-p") }},
		{name: "a shared host", build: twoGroups(func(c *cluster) { c.run("db-0", "a1", "x"); c.disk("db-1", "a1") }),
			want: "kubernetes.io/hostname=a1 has db-0 of x, db-1 of y"},
		{name: "is fine under None", build: twoGroups(func(c *cluster) {
			c.spec.Isolation.Mode = v1alpha1.IsolationNone
			c.run("db-0", "a1", "x")
			c.run("db-1", "a1", "y")
		})},
	})
}

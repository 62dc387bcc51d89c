package placement_test

import (
	"fmt"
	"testing"
)

func TestOnlyTheStarvationCheckDependsOnRoom(t *testing.T) {
	c := newCluster("a1 b1")
	c.groups("x y=a")
	c.set("db", 2)
	checked, _ := c.options("db-0")
	unchecked, _ := checked.Plan.Options(checked.Member, nil)
	expect(t, "depends on room", fmt.Sprint(checked.DependsOnRoom(), unchecked.DependsOnRoom()), "true false")
	expect(t, "a nil room allows more", fmt.Sprint(unchecked.AllowsMoreThan(checked)), "true")
}

func TestAllowsMoreThan(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*cluster)
		want   bool
	}{
		"nothing changes":         {func(*cluster) {}, false},
		"a domain is freed":       {func(c *cluster) { c.delete("db-1") }, true},
		"a node is cordoned":      {func(c *cluster) { c.node("c1").Spec.Unschedulable = true }, false},
		"a node is added":         {func(c *cluster) { c.addNodes("a0") }, false},
		"a node is removed":       {func(c *cluster) { c.removeZone("a") }, false},
		"freed as a node arrives": {func(c *cluster) { c.addNodes("a0"); c.delete("db-1") }, true},
		"the member waits":        {func(c *cluster) { c.assign("db-0", "q") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster("a1 b1 c1 d1")
			twoGroups(func(c *cluster) { c.run("db-1", "b1", "y") })(c)
			old, _ := c.options("db-0")
			test.change(c)
			if now, _ := c.options("db-0"); now.AllowsMoreThan(old) != test.want {
				t.Errorf("AllowsMoreThan = %t", !test.want)
			}
		})
	}
}

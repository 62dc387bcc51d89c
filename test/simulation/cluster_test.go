package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/testobjects"
)

// cluster is the nodes and the scheduler that one to three databases share.
type cluster struct {
	testobjects.Builder
	random *rand.Rand
	clock  *clocktesting.FakePassiveClock

	worlds []*world
	nodes  []*corev1.Node
	// drains holds the cordoned nodes. One that is false is never drained.
	drains map[string]bool
	// calm histories have drains, sound rollouts, blips and changes of leader, and no other fault.
	calm bool
	// crossed is true once a rollout has raced another database's eviction.
	crossed bool

	// index is nil while the scheduler is down, which it is until restartAt.
	index     *index.Index
	hosts     *disruption.Hosts
	restartAt time.Time

	story     []string
	violation string
	seen      map[string]int
}

// layouts returns the set-ups for so many nodes. Each can be drained: no node ties down more members than the limit.
func layouts(nodes int) []setUp {
	return map[int][]setUp{
		3: {
			{zones: "abc", disks: "local", limit: "100%", perNode: 3},
			{zones: "abc", limit: "100%"},
		},
		6: {
			{zones: "aabbcc", disks: "local", limit: "2", perNode: 2},
			{zones: "aaabbb", disks: "local", limit: "2", perNode: 2},
			{zones: "aaabbb", disks: "local", limit: "3", perNode: 2},
		},
		9: {
			{zones: "aaabbbccc", disks: "local", limit: "1", perNode: 1},
			{zones: "aaabbbccc", disks: "local", limit: "2", perNode: 1},
			{zones: "aaabbbccc", disks: "zonal", limit: "2"},
			{zones: "aaaaaaaaa", disks: "local", limit: "100%", perNode: 1},
		},
	}[nodes]
}

func newCluster(seed uint64, seen map[string]int) *cluster {
	c := &cluster{
		random: rand.New(rand.NewPCG(seed, 0)), clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)), drains: map[string]bool{}, seen: seen,
	}
	for i := range pick(c, []int{3, 6, 9, 9}) {
		c.nodes = append(c.nodes, testobjects.Node(fmt.Sprint("n", i)))
	}
	databases, choices := pick(c, []int{1, 1, 1, 1, 2, 3}), layouts(len(c.nodes))
	if databases > 1 {
		// Members that could run elsewhere, and find every node cordoned, are outside the promise.
		choices = slices.DeleteFunc(choices, func(s setUp) bool { return s.disks != "local" })
	}
	c.calm = c.random.IntN(2) == 0 && (databases > 1 || len(c.nodes) == 6)
	for _, namespace := range []string{"x", "y", "z"}[:databases] {
		c.worlds = append(c.worlds, newWorld(c, namespace, pick(c, choices)))
	}
	return c
}

func pick[T any](c *cluster, choices []T) T { return choices[c.random.IntN(len(choices))] }

func (c *cluster) now() time.Time { return c.clock.Now() }

func (c *cluster) tell(format string, args ...any) {
	c.story = append(c.story, fmt.Sprintf("%5d ", c.now().Unix()-1e9)+fmt.Sprintf(format, args...))
}

func (c *cluster) violate(format string, args ...any) {
	c.violation = cmp.Or(c.violation, fmt.Sprintf(format, args...))
}

// load shows new versions of objects to the scheduler, and unload their deletion.
func (c *cluster) load(objects index.Objects) {
	if c.index != nil {
		c.index.Load(objects)
	}
}

func (c *cluster) unload(objects index.Objects) {
	if c.index != nil {
		c.index.Unload(objects)
	}
}

func (c *cluster) cordon(name string, cordoned bool) {
	at := slices.IndexFunc(c.nodes, func(node *corev1.Node) bool { return node.Name == name })
	c.nodes[at] = c.nodes[at].DeepCopy()
	c.nodes[at].Spec.Unschedulable = cordoned
	c.load(index.Objects{Nodes: []corev1.Node{*c.nodes[at]}})
}

func (c *cluster) uncordon(name string) {
	delete(c.drains, name)
	c.cordon(name, false)
}

func (c *cluster) cordoned(node string) bool {
	_, cordoned := c.drains[node]
	return cordoned
}

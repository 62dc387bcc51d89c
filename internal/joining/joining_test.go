package joining

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// stage is how far a member has come.
type stage int

const (
	pending stage = iota
	reserved
	bound
	ready
)

// row is an entrant in short.
type row struct {
	name                       string
	stage                      stage
	empty, placeable, mayFound bool
}

func waits(rows []row, needsFounder bool) map[string]string {
	var line []entrant
	for _, r := range rows {
		m := &facts.Member{Name: r.name}
		if r.stage >= reserved {
			m.Node = "node"
		}
		if r.stage >= bound {
			m.Pod, m.State = &facts.Pod{Pod: &corev1.Pod{Spec: corev1.PodSpec{NodeName: m.Node}}}, facts.Starting
		}
		if r.stage == ready {
			m.State = facts.Up
		}
		line = append(line, entrant{Member: m, empty: r.empty, placeable: r.placeable, mayFound: r.mayFound})
	}
	return order(line, needsFounder)
}

func mayFound(m row) bool { return m.mayFound }

func TestWaits(t *testing.T) {
	waiting, founder := row{empty: true, placeable: true}, row{empty: true, placeable: true, mayFound: true}
	// The member that asks is db-1.
	for _, test := range []struct {
		name    string
		members []row
		why     string
	}{
		{"the lowest ordinal goes first", []row{waiting, waiting}, "turn of db-0"},
		{"a higher ordinal does not", []row{{stage: ready, empty: true}, waiting, waiting}, ""},
		{"one that cannot be placed holds up nobody", []row{{empty: true}, waiting}, ""},
		{"a bound joiner has the turn", []row{waiting, waiting, {stage: bound, empty: true}}, "turn of db-2"},
		{"so has a reserved one", []row{{stage: reserved, empty: true}, waiting}, "turn of db-0"},
		{"a reserved member keeps its turn", []row{waiting, {stage: reserved, empty: true}}, ""},
		{"a member with data never waits", []row{{stage: bound, empty: true}, {placeable: true}}, ""},
		{"nor is it waited for", []row{{placeable: true}, waiting, {stage: bound}}, ""},
		{"an absent founder is waited for", []row{{}, waiting, {empty: true, mayFound: true}}, "turn of db-2"},
		{"a founder goes before lower ordinals", []row{waiting, {empty: true, mayFound: true}}, ""},
		{"a founder that cannot be placed gives way to another", []row{{empty: true, mayFound: true}, founder}, ""},
		{"a founder that is under way keeps its turn", []row{founder, {stage: reserved, empty: true, mayFound: true}}, ""},
		{"a founder with data is not waited for", []row{{mayFound: true}, waiting, founder}, ""},
		{"a founder that came too late says what to do", []row{{stage: bound, empty: true}, founder}, "db-0 until it is Ready; if that one needs a seed, delete"},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i := range test.members {
				test.members[i].name = fmt.Sprint("db-", i)
			}
			why := waits(test.members, slices.ContainsFunc(test.members, mayFound))["db-1"]
			if (why != "") != (test.why != "") || !strings.Contains(why, test.why) {
				t.Errorf("got %q, want %q", why, test.why)
			}
		})
	}
}

func TestANewClusterWaitsForAMemberThatMayFoundIt(t *testing.T) {
	why := waits([]row{{name: "db-0", empty: true, placeable: true}}, true)["db-0"]
	if !strings.Contains(why, "spec.seeds.selector") {
		t.Errorf("got %q", why)
	}
}

func TestAJoinChangesTheReasonsOfOnlyTheHeadOfTheLine(t *testing.T) {
	members := make([]row, 100)
	for i := range members {
		members[i] = row{name: fmt.Sprint("db-", i), empty: true, placeable: true}
	}
	before := waits(members, false)
	members[0].stage = ready
	changed := 0
	for name, why := range waits(members, false) {
		if why != before[name] {
			changed++
		}
	}
	if changed != toldWhoIsNext {
		t.Errorf("%d reasons changed, want %d", changed, toldWhoIsNext)
	}
}

func TestInAnyOrderOneJoinsAtATimeAndAllJoin(t *testing.T) {
	for seed := range uint64(200) {
		random, members := rand.New(rand.NewPCG(seed, 0)), make([]row, 6)
		for i := range members {
			members[i] = row{name: fmt.Sprint("db-", i), empty: random.IntN(4) > 0}
		}
		for range seed % 3 {
			members[random.IntN(6)].mayFound = true
		}
		for step := range 600 {
			member, faults := &members[random.IntN(6)], step < 200
			member.placeable = !faults || random.IntN(3) > 0
			ok := waits(members, slices.ContainsFunc(members, mayFound))[member.name] == ""
			switch {
			case faults && random.IntN(4) == 0:
				member.stage = pending
			case member.stage == pending && ok && member.placeable, member.stage == reserved:
				member.stage++
			case member.stage == bound:
				member.stage, member.empty = ready, false
			}
			joiners := slices.DeleteFunc(slices.Clone(members), func(m row) bool { return !m.empty || m.stage == pending })
			if len(joiners) > 1 {
				t.Fatalf("seed %d: these join together: %+v", seed, joiners)
			}
		}
		if slices.ContainsFunc(members, func(m row) bool { return m.stage != ready }) {
			t.Fatalf("seed %d: some never joined: %+v", seed, members)
		}
	}
}

package simulation

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var runMutants = flag.Bool("mutants", false, "run the simulation once without each rule")

// mutant is the product with one rule taken out, by replacing some text in a file under internal/.
type mutant struct{ rule, file, old, new string }

func mutants() []mutant {
	return []mutant{
		{"a blip is no failure", "facts/state.go", " && !pod.Seen.ReadyChanged.After(failedBefore)", ""},
		{"a member that never ran is not down", "facts/state.go", "(leaving || !pod.Bound()) && m.Served:", "leaving || !pod.Bound():"},
		{"a member that has served stays down", "facts/state.go", "m.Served = served || ", "m.Served = "},
		{"a member that is scaled away is not down", "facts/state.go", "leaving && scaledAway", "false"},
		{"a member under another policy is counted", "placement/states.go", "p.outsiders = append(p.outsiders, outsider)", ""},
		{"of two policies on one set, one is held", "disruption/member.go", "other != next && (next == policy || other < policy)", "other == next+policy"},
		{"a policy that is made again remembers who has served", "index/policy.go", "p.served[entry.Name] = entry", ""},
		{"and who was scaled away", "seeds/records.go", "Retired: m.Retired(), ", ""},
		{"a member that has never served ends no turn", "disruption/turn.go", "filter(t.counted, (*member).holdsTurn)", "t.counted"},
		{"a replaced member is counted for minReadySeconds", "disruption/recovery.go", "max(m.minReady, t.checks.lag)", "t.checks.lag"},
		{"a share of the only group is one", "disruption/turn.go", "len(t.sizes) == 1", "false"},
		{"only the turn's group gets passes", "disruption/passes.go", "case t.hasGroup && m.group != t.group:", "case false:"},
		{"passes stay within the limit", "disruption/passes.go", "room--", ""},
		{"a blip opens no group", "disruption/passes.go", "&& m.taken", "&& m.down()"},
		{"a lost member can be drained in any group", "disruption/passes.go", "case m.lost():", "case false:"},
		{"so can one that hangs on a revision that was given up", "disruption/member.go", " || m.broken", ""},
		{"a rollout spares what could not come back", "disruption/rollout.go", `return why != ""`, "return false"},
		{"a revision is first tried on a canary", "disruption/revision.go", "return u.status.CanaryPassed ||", "return true ||"},
		{"the canary is watched", "disruption/revision.go", "r.lasted(m.Pod.Seen.ReadyChanged, r.canaryTime()) && r.hasRun(m)", "true"},
		{"broken members wait for the canary", "disruption/mend.go", "u.proven() || r.canaryHasRun(u)", "true"},
		{"members that have never served are replaced", "disruption/mend.go", "r.delete(m, why)", ""},
		{"broken members are replaced", "disruption/mend.go", "broken = append(broken, m)", ""},
		{"a pause stops the rollout", "disruption/rollout.go", "case r.spec.Paused:", "case false:"},
		{"and drains of outdated members", "disruption/holds.go", "case r.spec.Paused:", "case false:"},
		{"so does a canary that is watched", "disruption/holds.go", "case tried >= 0:", "case false:"},
		{"a drained member becomes the canary", "disruption/revision.go", "		u.adoptCanary()\n", ""},
		{"a node that was begun is finished", "disruption/holds.go", "return t.hasLeft(gone, m) }", "return false }"},
		{"the annotation ends passes", "disruption/holds.go", "case t.annotated.Waits():", "case false:"},
		{"a hold closes the budget", "disruption/turn.go", " || t.held()", ""},
		{"a result must be newer than the recovery", "disruption/recovery.go", "max(m.minReady, t.checks.lag)", "m.minReady"},
		{"a check that a turn fails ends no pass", "disruption/checks.go", " && !c.excused.Has(g.key())", ""},
		{"a fix reaches members that fail the check", "disruption/rollout.go", " && !slices.ContainsFunc(r.updates, r.beginFix)", ""},
		{"a policy that shares a host is held", "disruption/holds.go", " SharedHosts: t.shares,", ""},
		{"and leaves it after the earlier ones", "disruption/sharing.go", "first != nil {", "false {"},
		{"an earlier one goes where a later one is down", "disruption/sharing.go", "t.strandings = t.strandingsOf(t.Neighbours.later)", ""},
		{"a node is begun only if it can be finished", "disruption/wholenodes.go", "if len(n.on[node]) < 2 {", "if true {"},
		{"the primary goes last", "disruption/order.go", "step.Stage = int32(i + 1)", "_ = i"},
		{"the canary awaits approval", "disruption/approval.go", "r.ask(u, v1alpha1.StopCanary, v1alpha1.RolloutStep{})", ""},
		{"so does each group", "disruption/batch.go", "!waived && r.unapproved(first) {", "false {"},
	}
}

// TestTheSimulationMissesNoRule always checks that each mutant still applies. With
// -mutants it also builds each, which takes minutes, and expects a violation.
func TestTheSimulationMissesNoRule(t *testing.T) {
	if *runMutants {
		if output, err := simulate(t); err != nil {
			t.Fatalf("the simulation fails with every rule in place:\n%s", output)
		}
	}
	for _, m := range mutants() {
		t.Run(m.rule, func(t *testing.T) {
			path, err := filepath.Abs("../../internal/" + m.file)
			must(t, err)
			source, err := os.ReadFile(path)
			must(t, err)
			if n := strings.Count(string(source), m.old); n != 1 {
				t.Fatalf("%s has %q %d times: name the rule's new text", m.file, m.old, n)
			}
			if *runMutants {
				t.Log(violationWith(t, path, strings.Replace(string(source), m.old, m.new, 1)))
			}
		})
	}
}

// violationWith runs the simulation with other source in place of a file's, and returns the first violation.
func violationWith(t *testing.T, path, source string) string {
	changed, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	must(t, errors.Join(err, os.WriteFile(changed, []byte(source), 0o600), os.WriteFile(overlay, replacements, 0o600)))
	output, _ := simulate(t, "-overlay", overlay)
	_, violation, found := strings.Cut(string(output), violationPrefix)
	if !found {
		t.Fatalf("the simulation found no violation:\n%s", output)
	}
	violation, _, _ = strings.Cut(violation, "\n")
	return fmt.Sprintf("%.160s", violation)
}

func simulate(t *testing.T, buildFlags ...string) ([]byte, error) {
	args := slices.Concat([]string{"test", "-vet=off"}, buildFlags, []string{".", "-run", "TestOverlappingOperationsAreSafeAndEnd", "-seeds", "3000"})
	return exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestSmokeRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	profiles := t.TempDir()
	o, err := parseFlags([]string{
		"-workloads=upgrade,roll,small,idle,passes,growth-sets,beside-refused,beside-unfit",
		"-shrink=100", "-rounds=1", "-idle=2s", "-start-up=1s", "-canary=1s", "-cpuprofile", profiles,
	}, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), o, &out, log.New(t.Output(), "", log.Ltime)); err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		`\| Bulkhead \| [1-9]`,
		// The stock scheduler only binds, which calibrates the count of writes.
		`\| stock, default profile \| [1-9].* \| 1\.00 \(1\.00 to 1\.00\) \| [1-9]\d+\.`,
		`\| Bulkhead, with disruption and survive \| [1-9]`,
		// The canary, the rest of its group, and two whole groups, against one pod at a time.
		`\| 6 \| 0 \| 4 \| [1-9]\d* \| 6 \| [1-9]`,
		`\| 6 \| 1 \| 4 \| [1-9]\d* \| 6 \| [1-9]`,
		`\| writes, the Lease aside \| 0 \| 0 \| met`,
		`\| live reads \| 0 \| 0 \| met`,
		`\| passes left by a graceful stop \| at most 0 \| 0\.00 \| met`,
		`\| seconds to withdraw \| at most 0\.5 \| \d`,
		`\| CPU ms a pod against Bulkhead, a tenth of the set \| at most 2x \| \d`,
		`\| recomputations \| at most \d+ \| 0 \| met`,
		`\| CPU ms a pod against Bulkhead, one set of as many \| at most 3x \| `,
		`Bindings are refused( \| \d+\.\d s, \w+){4} \| [1-9]\d*, \w+ \| [1-9]`,
		`small nodes( \| \d+\.\d s, \w+){4} \| \| [1-9]`,
	} {
		if !regexp.MustCompile(row).MatchString(out.String()) {
			t.Errorf("no row matches %s in:\n%s", row, &out)
		}
	}
	profile, err := os.Open(filepath.Join(profiles, "small-1.pprof"))
	if err != nil {
		t.Fatal(err)
	}
	defer profile.Close()
	if _, err := gzip.NewReader(profile); err != nil {
		t.Errorf("the profile is not in pprof's format: %v", err)
	}
}

func TestBadFlags(t *testing.T) {
	for flag, want := range map[string]string{"-workloads=huge": "choose from upgrade,roll,small,limited,idle,passes,growth-members,", "-rounds=0": "must be positive"} {
		if _, err := parseFlags([]string{flag}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

func TestAPrefixChoosesAFamily(t *testing.T) {
	o, err := parseFlags([]string{"-workloads=growth,beside-sets"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"growth-members", "growth-sets", "growth-groups", "growth-policies", "beside-sets"}
	if diff := cmp.Diff(want, o.workloads); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCheckFindsMisplacement(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	for _, test := range []struct {
		name       string
		constraint constraint
		spoil      func(cluster.Pods)
		want       string
	}{
		{"all is well", zoneGroups, func(cluster.Pods) {}, ""},
		{"a pod waits", unconstrained, func(p cluster.Pods) { p["db-0"].Spec.NodeName = "" }, "5 pods are bound"},
		{"a pod with no policy has a group", unconstrained, func(p cluster.Pods) { p["db-0"].Labels[v1alpha1.LabelGroup] = "g" }, "has the group"},
		{"a zone has too many", zoneSpread, func(p cluster.Pods) { p["db-0"].Spec.NodeName = nodeName(1) }, "uneven"},
		{"two pods share a host", hostAntiAffinity, func(p cluster.Pods) { p["db-0"].Spec.NodeName = nodeName(1) }, "share node-0001"},
		{"a member lacks its zone", zoneGroups, func(p cluster.Pods) { delete(p["db-0"].Labels, zone) }, "with the labels"},
		{"a member is outside its group", zoneGroups, func(p cluster.Pods) { p["db-3"].Labels[v1alpha1.LabelGroup] = groupName(zoneName(1)) }, "with the labels"},
		{"a group has too many", aliasedGroups, func(p cluster.Pods) { p["db-3"].Labels[v1alpha1.LabelGroup] = groupName(zoneName(1)) }, "uneven"},
		{"a group has two seeds", zoneGroups, func(p cluster.Pods) { p["db-3"].Labels[v1alpha1.LabelSeed] = "true" }, "the seeds are"},
		{"two groups share a host", aliasedGroups, func(p cluster.Pods) {
			p["db-3"].Spec.NodeName, p["db-3"].Labels[zone] = nodeName(1), zoneName(1)
		}, "share node-0001"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := backlog{constraint: test.constraint, sets: 1, replicas: 6}
			pods, zones := cluster.Pods{}, map[string]string{}
			for i := range b.replicas {
				pod := podOf(b.statefulSet("db", "any"), i)
				pod.Spec.NodeName, zones[nodeName(i)] = nodeName(i), zoneName(i)
				if b.constraint.hasPolicy() {
					pod.Labels[zone], pod.Labels[v1alpha1.LabelGroup] = zoneName(i), groupName(zoneName(i))
					pod.Labels[v1alpha1.LabelSeed] = fmt.Sprint(i < zoneCount)
				}
				pods[pod.Name] = pod
			}
			test.spoil(pods)
			if err := b.check(pods, zones); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestNeighbourRowReportsMisses(t *testing.T) {
	var out strings.Builder
	printNeighbourRow(&out, workload{title: "Title", tenant: &tenant{refusedFor: time.Minute}}, results{{
		podOnArrival: 3.1, handOverOnArrival: 3, podAfterwards: math.Inf(1), handOverAfterwards: 0.2,
		attemptsPerMinute: 21, peakMemory: 100,
	}})
	const want = "| Title | 3.1 s, missed | 3.0 s, met | not within 30s, missed | 0.2 s, met | 21, missed | 100 |\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestComparisonReportsMediansAndMisses(t *testing.T) {
	round := func(rate float64) result {
		return result{podsPerSecond: rate, cpuPerPod: 2, writesPerPod: 1.25, peakMemory: 100}
	}
	var out strings.Builder
	printFigures(&out, workload{
		title: "Title", nodes: 5, entrants: []entrant{{name: ours}, {name: peer}},
		targets: []target{{figure: podsPerSecond, against: peer, atLeast: 2.5}, {figure: writesPerPod, atMost: 1.5}},
	}, map[string]results{ours: {round(900), round(100), round(300)}, peer: {round(100), round(200)}}, podsPerSecond, writesPerPod)
	const want = `
### Title (5 nodes, 10 other pods)

| Scheduler | pods/s | writes a pod |
|---|--:|--:|
| Bulkhead | 300.00 (100.00 to 900.00) | 1.25 (1.25 to 1.25) |
| stock, default profile | 150.00 (100.00 to 200.00) | 1.25 (1.25 to 1.25) |

| Bulkhead's | Target | Measured | |
|---|---|--:|---|
| pods/s against stock, default profile | at least 2.5x | 2.00x | missed |
| writes a pod | at most 1.5 | 1.25 | met |
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

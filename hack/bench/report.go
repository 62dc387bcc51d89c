package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// figure is something that a run measures, named as the report names it.
type figure string

const (
	podsPerSecond figure = "pods/s"
	cpuPerPod     figure = "CPU ms a pod"
	writesPerPod  figure = "writes a pod"
	peakMemory    figure = "peak MiB"

	waves          figure = "waves"
	upgradeSeconds figure = "seconds"

	cpuPerCordon        figure = "CPU ms a cordon"
	cpuPerPass          figure = "CPU ms a pass"
	withdrawal          figure = "seconds to withdraw"
	withdrawalWhileBusy figure = "seconds to withdraw while all are busy"
	withdrawalOfAll     figure = "seconds to withdraw all"
	passesLeft          figure = "passes left by a graceful stop"

	// The neighbour's delays are in seconds, and infinite if it was not served.
	podOnArrival       figure = "Pod, on arrival"
	handOverOnArrival  figure = "Hand-over, on arrival"
	podAfterwards      figure = "Pod, afterwards"
	handOverAfterwards figure = "Hand-over, afterwards"
	attemptsPerMinute  figure = "Attempts a minute"
)

type result map[figure]float64

func (r result) String() string {
	var parts []string
	for _, f := range slices.Sorted(maps.Keys(r)) {
		parts = append(parts, fmt.Sprintf("%.2f %s", r[f], f))
	}
	return strings.Join(parts, ", ")
}

// results holds one entrant's rounds.
type results []result

func (rs results) sorted(f figure) []float64 {
	values := make([]float64, len(rs))
	for i, r := range rs {
		values[i] = r[f]
	}
	slices.Sort(values)
	return values
}

func (rs results) median(f figure) float64 {
	values := rs.sorted(f)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (b *bench) printHeader() error {
	server, err := b.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // Not every architecture names its model there.
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		processor = string(model[1])
	}
	fmt.Fprintf(b.out, "Kubernetes %s, %s, %d cores of %s shared with the control plane. Rounds: %d. Figures are medians, with the range in brackets.\n",
		server.GitVersion, runtime.Version(), runtime.NumCPU(), processor, b.rounds)
	if b.shrink > 1 {
		fmt.Fprintf(b.out, "\nThis is a smoke run at 1/%d size, and the targets are for full size.\n", b.shrink)
	}
	return nil
}

func printTitle(out io.Writer, w workload) {
	if w.nodes > 0 {
		w.title += fmt.Sprintf(" (%d nodes, %d other pods)", w.nodes, w.nodes*otherPodsPerNode)
	}
	fmt.Fprintf(out, "\n### %s\n\n", w.title)
}

// printFigures prints a row for each entrant, and then the workload's targets.
func printFigures(out io.Writer, w workload, runs map[string]results, figures ...figure) {
	printTitle(out, w)
	fmt.Fprint(out, "| Scheduler |")
	for _, f := range figures {
		fmt.Fprintf(out, " %s |", f)
	}
	fmt.Fprintf(out, "\n|---|%s\n", strings.Repeat("--:|", len(figures)))
	for _, e := range w.entrants {
		fmt.Fprintf(out, "| %s |", e.name)
		for _, f := range figures {
			values := runs[e.name].sorted(f)
			fmt.Fprintf(out, " %.2f (%.2f to %.2f) |", runs[e.name].median(f), values[0], values[len(values)-1])
		}
		fmt.Fprintln(out)
	}

	fmt.Fprint(out, "\n| Bulkhead's | Target | Measured | |\n|---|---|--:|---|\n")
	for _, t := range w.targets {
		subject, value, unit := string(t.figure), runs[cmp.Or(t.of, ours)].median(t.figure), ""
		if t.worst {
			value = slices.Max(runs[ours].sorted(t.figure))
		}
		if t.of != "" {
			subject += " as " + t.of + ","
		}
		if t.against != "" {
			subject, value, unit = subject+" against "+t.against, value/runs[t.against].median(t.figure), "x"
		}
		bound, met := fmt.Sprint("at least ", t.atLeast), value >= t.atLeast
		if t.atLeast == 0 {
			bound, met = fmt.Sprint("at most ", t.atMost), value <= t.atMost
		}
		fmt.Fprintf(out, "| %s | %s%s | %.2f%s | %s |\n", subject, bound, unit, value, unit, verdict(met))
	}
}

func printIdle(out io.Writer, w workload, o options, a activity, recomputations float64) {
	printTitle(out, w)
	length := time.Duration(o.rounds) * o.idleFor
	// The scheduler plans each policy afresh at most once in three minutes.
	replans := float64(w.entrants[0].backlog.sets * int(1+length/(3*time.Minute)))
	fmt.Fprintf(out, "| In %s, with %d node heartbeats | Target | Measured | |\n|---|---|--:|---|\n", length, o.rounds*w.nodes)
	fmt.Fprintf(out, "| writes, the Lease aside | 0 | %.0f | %s |\n", a.writes, verdict(a.writes == 0))
	fmt.Fprintf(out, "| live reads | 0 | %.0f | %s |\n", a.reads, verdict(a.reads == 0))
	fmt.Fprintf(out, "| recomputations | at most %.0f | %.0f | %s |\n", replans, recomputations, verdict(recomputations <= replans))
	fmt.Fprintf(out, "| CPU ms | | %d | |\n", a.cpu.Milliseconds())
}

func printUpgradeHeader(out io.Writer, startUp time.Duration) {
	fmt.Fprintf(out, "\n### Upgrading a StatefulSet in three groups, with pods that take %s to turn Ready\n\n", startUp)
	fmt.Fprintf(out, "| Pods | canarySeconds | %s | %s | The controller's %[1]s | Its %[2]s | Ratio | Target |\n|--:|--:|--:|--:|--:|--:|--:|---|\n", waves, upgradeSeconds)
}

func printUpgradeRow(out io.Writer, u upgrade, ours, stock results, atMost float64) {
	ratio := ours.median(upgradeSeconds) / stock.median(upgradeSeconds)
	fmt.Fprintf(out, "| %d | %.0f | %.0f | %.0f | %.0f | %.0f | %.3f | at most %g, %s |\n", u.replicas, u.canary.Seconds(),
		ours.median(waves), ours.median(upgradeSeconds), stock.median(waves), stock.median(upgradeSeconds), ratio, atMost, verdict(ratio <= atMost))
}

func printNeighbourHeader(out io.Writer, w workload) {
	w.title = "A neighbour namespace beside a hostile tenant, at the shipped rate limit"
	printTitle(out, w)
	fmt.Fprintf(out, "The targets are %s for each delay, and %d attempts a minute for a pod whose Binding is refused.\n"+
		"On arrival, the neighbour's pod queues behind the tenant's new pods. Afterwards is the worst of several tries.\n\n",
		maxDelay, maxAttemptsPerMinute)
	fmt.Fprintf(out, "| Tenant | %s | %s | %s | %s | %s | %s |\n|---|--:|--:|--:|--:|--:|--:|\n",
		podOnArrival, handOverOnArrival, podAfterwards, handOverAfterwards, attemptsPerMinute, peakMemory)
}

func printNeighbourRow(out io.Writer, w workload, rs results) {
	fmt.Fprintf(out, "| %s |", w.title)
	for _, f := range []figure{podOnArrival, handOverOnArrival, podAfterwards, handOverAfterwards} {
		delay := rs.median(f)
		text := fmt.Sprintf("%.1f s", delay)
		if math.IsInf(delay, 1) {
			text = fmt.Sprint("not within ", probeTimeout)
		}
		fmt.Fprintf(out, " %s, %s |", text, verdict(delay <= maxDelay.Seconds()))
	}
	if w.tenant.refusedFor > 0 {
		attempts := rs.median(attemptsPerMinute)
		fmt.Fprintf(out, " %.0f, %s", attempts, verdict(attempts <= maxAttemptsPerMinute))
	}
	fmt.Fprintf(out, " | %.0f |\n", rs.median(peakMemory))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

// Command bench runs Bulkhead and the stock scheduler in turn on one real
// control plane, and prints how they compare as Markdown. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	workloads  []string
	rounds     int
	shrink     int
	idleFor    time.Duration
	startUp    time.Duration
	canary     time.Duration
	profileDir string
}

func main() {
	o, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, o, os.Stdout, log.New(os.Stderr, "", log.Ltime))
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string, usage io.Writer) (o options, err error) {
	var names []string
	for _, w := range workloads(1) {
		names = append(names, w.name)
	}
	all := strings.Join(names, ",")
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	chosen := flags.String("workloads", all, "the workloads to run; growth and beside each stand for all that start so")
	flags.IntVar(&o.rounds, "rounds", 3, "runs of each scheduler on each workload")
	flags.IntVar(&o.shrink, "shrink", 1, "divide the numbers of nodes, pods and policies by this, for a smoke run")
	flags.DurationVar(&o.idleFor, "idle", 15*time.Second, "length of a round of the idle workload")
	flags.DurationVar(&o.startUp, "start-up", 5*time.Second, "how long a pod of the upgrade workload takes to turn Ready")
	flags.DurationVar(&o.canary, "canary", time.Minute, "the upgrade workload's rollout.canarySeconds")
	flags.StringVar(&o.profileDir, "cpuprofile", "", "save profiles of Bulkhead and the API server in this `directory`, from extra runs that are not counted")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	for choice := range strings.SplitSeq(*chosen, ",") {
		matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return name != choice && !strings.HasPrefix(name, choice+"-")
		})
		if len(matches) == 0 {
			return o, fmt.Errorf("there is no workload %q: choose from %s", choice, all)
		}
		o.workloads = append(o.workloads, matches...)
	}
	if o.rounds < 1 || o.shrink < 1 || o.idleFor <= 0 || o.startUp <= 0 {
		return o, errors.New("-rounds, -shrink, -idle and -start-up must be positive")
	}
	return o, nil
}

// run prints each table as soon as it has it, and progress to the logger.
func run(ctx context.Context, o options, out io.Writer, progress *log.Logger) error {
	if runtime.GOOS != "linux" {
		return errors.New("CPU time and peak memory are read from /proc, which only Linux has")
	}
	progress.Print("building and starting the control plane")
	f, err := startFixture(ctx)
	if err != nil {
		return err
	}
	defer f.Stop()
	b := &bench{fixture: f, options: o, out: out, progress: progress}
	if err := b.printHeader(); err != nil {
		return err
	}
	for _, w := range workloads(o.shrink) {
		if !slices.Contains(o.workloads, w.name) {
			continue
		}
		progress.Printf("%s: starting", w.name)
		if err := f.grow(ctx, w.nodes); err != nil {
			return err
		}
		if err := w.measure(b, ctx, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

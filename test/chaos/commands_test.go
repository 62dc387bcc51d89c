package chaos_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// retire stands for the database's own step.
const retire = " -- sleep 0.3"

// command is one run of the kubectl plugin.
type command struct {
	*exec.Cmd
	line string
	// output may be read once ended is closed.
	output bytes.Buffer
	ended  chan struct{}
	// calm is true if it began after the faults had stopped, and reaped once its end has been noted.
	calm, reaped bool
}

func (w *world) replaceLine(a *app) string { return "replace " + w.victim(a).Name }

func (w *world) scaleLine(a *app) string {
	return fmt.Sprint("scale ", a.name, " --to ", max(a.replicas-1-w.random.Int32N(2), 3), retire)
}

func (w *world) moveLine(a *app) string { return w.moveOf(w.victim(a)) }

// unevenLine moves a member of the smallest group, which leaves rebalance something to do.
func (w *world) unevenLine(a *app) string {
	pods := w.podsOf(a)
	groups, sizes := pods.Groups(), pods.CountBy(v1alpha1.LabelGroup)
	return w.moveOf(pods[slices.MinFunc(pods.Names(), func(a, b string) int { return sizes[groups[a]] - sizes[groups[b]] })])
}

func (w *world) moveOf(pod *corev1.Pod) string {
	return fmt.Sprint("move ", pod.Name, " --to ", pick(w.random, without([]string{"r1", "r2", "r3"}, pod.Labels[v1alpha1.LabelGroup])), retire)
}

func (*world) rebalanceLine(a *app) string { return "rebalance " + a.name + retire }

// interrupted returns an action that starts a command, and mostly stops it at some point. It then runs it again, or aborts it.
func (w *world) interrupted(line func(*app) string) func(*app) {
	return func(a *app) {
		if a.command.runs() || w.resume(a) {
			return
		}
		c := w.startCommand(a, line(a))
		if w.random.IntN(4) == 0 {
			return
		}
		signal, abort := pick(w.random, []os.Signal{os.Kill, os.Interrupt, os.Interrupt}), w.random.IntN(4) == 0
		w.later(w.upTo(6*time.Second), func() {
			w.note("send %s to `%s`: %v", signal, c.line, c.Process.Signal(signal))
			w.later(time.Second+w.upTo(2*time.Second), func() {
				switch w.reapCommand(a); {
				case a.command != c || c.runs():
				case abort:
					w.abort(a)
				default:
					w.resume(a)
				}
			})
		})
	}
}

// toItsEnd returns an action that lets a command run, on a StatefulSet that is large enough for any.
func (w *world) toItsEnd(lines ...func(*app) string) func(*app) {
	return func(a *app) {
		a.replicas = a.maxReplicas
		w.Scale(a.name, a.replicas)
		for _, line := range lines {
			w.Must(w.comeToRest())
			w.startCommand(a, line(a))
		}
	}
}

func (w *world) startCommand(a *app, line string) *command {
	w.reapCommand(a)
	binary, err := w.Cluster.Build(w.t.Context(), "./cmd/kubectl-bulkhead")
	w.Must(err)
	w.note("run `%s`", line)
	c := &command{line: line, ended: make(chan struct{})}
	c.Cmd = exec.CommandContext(w.t.Context(), binary, slices.Insert(strings.Fields(line), 1, "--yes", "--namespace", w.Namespace)...)
	c.Env = append(w.Cluster.KubectlEnv(), "HOME="+w.dir, "TMPDIR="+w.dir, "PATH="+os.Getenv("PATH"))
	c.Stdout, c.Stderr = &c.output, &c.output
	w.Must(c.Start())
	go func() {
		defer close(c.ended)
		_ = c.Wait() // The exit status tells.
	}()
	a.command = c
	return c
}

// runs is false for nil.
func (c *command) runs() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// reapCommand notes the end of an app's command, and takes in what it has done to the replicas.
func (w *world) reapCommand(a *app) {
	c := a.command
	if c == nil || c.reaped {
		return
	}
	if c.reaped = !c.runs(); c.reaped {
		w.note("`%s` has ended with status %d:\n%s", c.line, c.ProcessState.ExitCode(), &c.output)
		if trouble := troubleIn("\n" + c.output.String()); trouble != "" {
			w.t.Errorf("`%s`: %s", c.line, trouble)
		}
	}
	a.replicas = *w.observedSet(a).Spec.Replicas
}

// resume runs an app's last command again if its operation is unfinished, and reports whether it is.
func (w *world) resume(a *app) bool {
	unfinished := checker.OperationOf(w.Policy(a.policy)) != nil
	if unfinished {
		w.startCommand(a, strings.Replace(a.command.line, " --abort", "", 1))
	}
	return unfinished
}

func (w *world) abort(a *app) {
	a.abandoned = true
	words := strings.Fields(a.command.line)
	<-w.startCommand(a, strings.Join(slices.Insert(words, 2, "--abort"), " ")).ended
}

// finishCommand has an operation end by running its command again. It returns how many steps are left.
func (w *world) finishCommand(a *app) (left int) {
	ran := a.command.runs()
	w.reapCommand(a)
	op := checker.OperationOf(w.Policy(a.policy))
	switch {
	case op == nil && ran:
		return 1
	case op == nil:
		w.clearLeftovers(a)
		return 0
	case ran:
	case !a.command.calm:
		w.resume(a)
		a.command.calm = true
	case strings.Contains(a.command.output.String(), "has set the replicas"):
		// Another action has undone its work, and it says to abort.
		w.abort(a)
	default:
		w.t.Fatalf("with no fault left, `%s` has stopped halfway:\n%s", a.command.line, &a.command.output)
	}
	return 1 + len(op.Steps)
}

// clearLeftovers replaces a member that an abandoned operation has left retired, or on a claim that is being deleted.
func (w *world) clearLeftovers(a *app) {
	if !a.abandoned {
		return
	}
	claims := w.claimsOf(a)
	for name := range w.podsOf(a).Where(func(pod *corev1.Pod) bool {
		claim := claims[cluster.ClaimName(pod.Name)]
		return pod.DeletionTimestamp == nil && cluster.IsBound(pod) && (pod.Annotations[v1alpha1.AnnotationRetired] != "" || claim != nil && claim.DeletionTimestamp != nil)
	}) {
		w.note("replace %s, which an operation has left", name)
		w.removeDisks(name)
	}
}

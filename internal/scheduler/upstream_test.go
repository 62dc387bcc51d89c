package scheduler

// Each test here states something that Bulkhead assumes of kube-scheduler and
// that no interface promises, and names the code that leans on it. If one fails
// after `make bump`, that code must change.

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	schedulerconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/plugins"
)

// setUp runs app.Setup on a profile with the stock plugins, against
// a server that has nothing.
func setUp(t *testing.T) (*schedulerconfig.CompletedConfig, *scheduler.Scheduler) {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	config, err := load(t, header+"profiles: [{schedulerName: offered}]")
	if err != nil {
		t.Fatal(err)
	}
	opts := options.NewOptions()
	opts.Master, opts.SecureServing.BindPort = server.URL, 0
	release, err := offerConfig(opts, config)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	completed, sched, err := app.Setup(t.Context(), opts, plugins.New().Register)
	if err != nil {
		t.Fatalf("offerConfig hands over a pipe, which Setup must read only once: %v", err)
	}
	return completed, sched
}

func TestUpstreamTakesItsConfigFromAPipe(t *testing.T) {
	completed, sched := setUp(t)
	if sched.Profiles["offered"] == nil || completed.ComponentConfig.LeaderElection.ResourceName != leaseName {
		t.Errorf("offerConfig's settings did not arrive: %+v", completed.ComponentConfig)
	}
}

type countingTransport struct {
	http.RoundTripper
	requests atomic.Int32
}

func (c *countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.RoundTripper.RoundTrip(request)
}

func TestUpstreamWritesAllButItsLeaseThroughOneTransport(t *testing.T) {
	completed, sched := setUp(t)
	shared := completed.Client.CoreV1().RESTClient().(*rest.RESTClient).Client
	counting := &countingTransport{RoundTripper: shared.Transport}
	shared.Transport = counting

	// The server refuses each of these, and only the way there matters.
	plugins := sched.Profiles["offered"].ClientSet()
	_ = plugins.CoreV1().Pods("a").Bind(t.Context(), &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	_, _ = plugins.PolicyV1().PodDisruptionBudgets("a").Create(t.Context(), &policyv1.PodDisruptionBudget{}, metav1.CreateOptions{})
	if n := counting.requests.Load(); n != 2 {
		t.Fatalf("plugins.GuardLease would fence %d of two writes", n)
	}
	_ = completed.LeaderElection.Lock.Create(t.Context(), resourcelock.LeaderElectionRecord{})
	if counting.requests.Load() != 2 {
		t.Error("plugins.GuardLease would fence the very write that opens the fence")
	}
}

// spyQueue reports the calls that Bulkhead's wrappers of the queue wait for.
type spyQueue struct {
	queue.SchedulingQueue
	calls chan string
}

func (q spyQueue) Run(logger klog.Logger) {
	q.calls <- "Run"
	q.SchedulingQueue.Run(logger)
}

func (q spyQueue) Delete(logger klog.Logger, pod *corev1.Pod) {
	q.calls <- "Delete"
	q.SchedulingQueue.Delete(logger, pod)
}

func (q spyQueue) Close() {
	q.calls <- "Close"
	q.SchedulingQueue.Close()
}

// startInformers returns a stock scheduler whose informers watch a client.
func startInformers(ctx context.Context, t *testing.T, client *fake.Clientset, edit func(*scheduler.Scheduler)) *scheduler.Scheduler {
	t.Helper()
	factory := scheduler.NewInformerFactory(client, 0, nil)
	sched, err := scheduler.New(ctx, client, factory, nil, func(string) events.EventRecorderLogger { return &events.FakeRecorder{} })
	if err != nil {
		t.Fatal(err)
	}
	edit(sched)
	factory.Start(ctx.Done())
	if err := sched.WaitForHandlersSync(ctx); err != nil {
		t.Fatal(err)
	}
	return sched
}

func TestUpstreamUsesAQueueThatReplacesItsOwn(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "x", UID: "x"}}
	pod.Spec.SchedulerName = corev1.DefaultSchedulerName
	client, calls := fake.NewSimpleClientset(pod), make(chan string, 10)
	sched := startInformers(ctx, t, client, func(sched *scheduler.Scheduler) {
		sched.SchedulingQueue = spyQueue{sched.SchedulingQueue, calls}
		sched.NextEntity = func(klog.Logger) (framework.QueuedEntityInfo, error) {
			calls <- "NextEntity"
			<-ctx.Done()
			return nil, ctx.Err()
		}
	})
	want := func(call, because string) {
		t.Helper()
		select {
		case got := <-calls:
			if got != call {
				t.Fatalf("got %s before %s: %s", got, call, because)
			}
		case <-time.After(wait.ForeverTestTimeout):
			t.Fatalf("%s was not called: %s", call, because)
		}
	}

	go sched.Run(ctx)
	want("Run", "plugins.leadingQueue catches up there, before the first cycle")
	want("NextEntity", "plugins.fairQueue learns there which pod is served")
	if err := client.CoreV1().Pods("a").Delete(ctx, "x", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	want("Delete", "plugins.fairQueue forgets a pod there")
	stop()
	want("Close", "plugins.leadingQueue stops the controller there")
}

func TestUpstreamUsesAFailureHandlerThatReplacesItsOwn(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "x", UID: "x"}}
	pod.Spec.SchedulerName = corev1.DefaultSchedulerName
	failed := make(chan struct{}, 1)
	sched := startInformers(t.Context(), t, fake.NewSimpleClientset(pod), func(sched *scheduler.Scheduler) {
		sched.FailureHandler = func(context.Context, framework.Framework, *framework.QueuedPodInfo, *fwk.Status, *fwk.NominatingInfo, time.Time) {
			failed <- struct{}{}
		}
	})
	go sched.Run(t.Context())
	select {
	case <-failed:
	case <-time.After(wait.ForeverTestTimeout):
		t.Fatal("plugins.reportFailures would not hear of a pod that finds no node")
	}
}

func TestUpstreamHidesFinishedPods(t *testing.T) {
	client := fake.NewSimpleClientset()
	startInformers(t.Context(), t, client, func(*scheduler.Scheduler) {})
	if !slices.ContainsFunc(client.Actions(), func(action clienttesting.Action) bool {
		list, ok := action.(clienttesting.ListAction)
		return ok && action.Matches("list", "pods") && list.GetListRestrictions().Fields.String() == fields.ParseSelectorOrDie(index.Unfinished).String()
	}) {
		t.Errorf("the pod informer's selector is not index.Unfinished, so a new leader would never catch up with it")
	}
}

func TestUpstreamEmulatesAsFarBackAsIsClaimed(t *testing.T) {
	if NewCommand().Flags().Lookup(emulationFlag) == nil {
		t.Errorf("emulateServer sets --%s, which is gone", emulationFlag)
	}
	for back, valid := range map[uint]bool{emulationRange: true, emulationRange + 1: false} {
		effective := compatibility.DefaultBuildEffectiveVersion()
		effective.SetEmulationVersion(effective.BinaryVersion().SubtractMinor(back))
		if errs := effective.Validate(); (len(errs) == 0) != valid {
			t.Errorf("emulationRange and hack/generate-versions.sh are wrong about %d versions back: %v", back, errs)
		}
	}
}

func TestUpstreamStartsUpAsRunDoes(t *testing.T) {
	path, _ := runtime.FuncForPC(reflect.ValueOf(app.Setup).Pointer()).FileLine(reflect.ValueOf(app.Setup).Pointer())
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var steps []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GenDecl:
			return false
		case *ast.FuncDecl:
			return node.Name.Name == "runCommand"
		case *ast.CallExpr:
			if _, literal := node.Fun.(*ast.FuncLit); !literal {
				steps = append(steps, types.ExprString(node.Fun))
			}
		}
		return true
	})
	copied := []string{
		"verflag.PrintAndExitIfRequested", "opts.ComponentGlobalsRegistry.FeatureGateFor",
		"logsapi.ValidateAndApply", "fmt.Fprintf", "os.Exit", "cliflag.PrintFlags", "cmd.Flags", "cache.NewInformerName",
		"context.WithCancel", "context.Background", "cancel", "server.SetupSignalHandler", "cancel", "Setup",
		"fg.(featuregate.MutableFeatureGate).AddMetrics", "opts.ComponentGlobalsRegistry.AddMetrics", "Run",
	}
	if diff := cmp.Diff(copied, steps); diff != "" {
		t.Errorf("run stands in for runCommand of %s, whose steps have changed (-then +now):\n%s", path, diff)
	}
}

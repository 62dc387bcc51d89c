package plugins

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	schedulerconfig "k8s.io/kubernetes/cmd/kube-scheduler/app/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"

	"bulkhead.dev/bulkhead/internal/controller"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// catchUpWait bounds how long a new leader keeps pods with no policy waiting.
// Members wait until it has caught up, however long that takes.
const catchUpWait = 5 * time.Second

// GuardLease keeps the scheduler from beginning any write, its stock plugins'
// included, once its Lease may have passed to another. Without it, a leader
// that was paused binds beside its successor for some seconds. It also has each
// policy's status name the Lease, so that the kubectl plugin can tell whether it is held.
func (p *Plugins) GuardLease(config *schedulerconfig.CompletedConfig) error {
	if config.LeaderElection == nil {
		return nil
	}
	// app.Setup has made the client, and offers no way to wrap its transport.
	// Every API group of a clientset shares one http.Client.
	client, ok := config.Client.CoreV1().RESTClient().(*rest.RESTClient)
	if !ok || client == nil || client.Client == nil || client.Client.Transport == nil {
		return errors.New("cannot guard the Lease: the scheduler's client is not the one that app.Setup makes")
	}
	client.Client.Transport = p.fence.Wrap(client.Client.Transport)
	p.fence.Guard(config.LeaderElection)
	if election := config.ComponentConfig.LeaderElection; p.controller != nil {
		p.controller.Lease = &v1alpha1.LeaseReference{Namespace: election.ResourceNamespace, Name: election.ResourceName}
	}
	return nil
}

// leadingQueue is the hook for leadership, which the framework does not give
// plugins. The queue is run only on the leader, before the first cycle.
type leadingQueue struct {
	queue.SchedulingQueue
	ctx        context.Context
	stop       context.CancelFunc
	controller *controller.Controller
	// running is held while the controller runs.
	running sync.Mutex
}

func (q *leadingQueue) Run(logger klog.Logger) {
	ready := make(chan struct{})
	go func() {
		q.running.Lock()
		defer q.running.Unlock()
		// CatchUp fails only at shutdown, when no cycle will run either.
		if q.controller.CatchUp(q.ctx) != nil {
			return
		}
		logger.Info("Leading, and caught up with the API server")
		q.controller.StoreBacklog(q.ctx)
		close(ready)
		q.controller.Run(q.ctx)
	}()
	select {
	case <-ready:
	case <-q.ctx.Done():
	case <-time.After(catchUpWait):
		logger.Info("Placing other pods while members wait for the scheduler to catch up")
	}
	q.SchedulingQueue.Run(logger)
}

// Close is called once the scheduler has given up its Lease. The process outlives
// that by seconds, in which two controllers would undo each other's seed marks.
func (q *leadingQueue) Close() {
	q.stop()
	q.SchedulingQueue.Close()
	q.stepDown()
}

// stepDown stops the controller, and waits for its last writes.
func (q *leadingQueue) stepDown() {
	q.stop()
	q.running.Lock()
	defer q.running.Unlock()
}

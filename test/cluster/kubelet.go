package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

const nodeIndex = "node"

// BadImage keeps a pod whose first container has it from turning Ready.
const BadImage = "example.com/never-ready:1"

// Kubelet plays the kubelet of every node. A bound pod turns Running and, in a
// second write, Ready; a terminating pod is removed.
//
// It also does what the control plane does about lost nodes, without the
// minutes of grace. On a node that is not Ready, pods turn unready and neither
// start nor finish terminating. On a deleted node they are removed.
type Kubelet struct {
	client    kubernetes.Interface
	pods      listers.PodLister
	nodes     listers.NodeLister
	loop      *loop
	addresses atomic.Uint32

	mu       sync.Mutex
	manual   map[string]bool // by namespace
	held     map[string]bool // by namespace
	ready    map[types.UID]bool
	restarts map[types.UID]int32
	// startUp is by namespace, and starting says when each such pod began it.
	startUp  map[string]time.Duration
	starting map[types.UID]time.Time
}

func newKubelet(client kubernetes.Interface, factory informers.SharedInformerFactory) (*Kubelet, error) {
	pods, nodes := factory.Core().V1().Pods(), factory.Core().V1().Nodes()
	k := &Kubelet{
		client: client, pods: pods.Lister(), nodes: nodes.Lister(),
		manual: map[string]bool{}, held: map[string]bool{}, ready: map[types.UID]bool{}, restarts: map[types.UID]int32{},
		startUp: map[string]time.Duration{}, starting: map[types.UID]time.Time{},
	}
	err := pods.Informer().AddIndexers(cache.Indexers{nodeIndex: func(pod any) ([]string, error) {
		return []string{pod.(*corev1.Pod).Spec.NodeName}, nil
	}})
	if err != nil {
		return nil, err
	}
	if k.loop, err = newLoop(pods.Informer(), k.reconcile); err != nil {
		return nil, err
	}
	return k, onChange(nodes.Informer(), func(node cache.ObjectName) { k.loop.revisit(nodeIndex, node.Name) })
}

// ManualReadiness stops the pods of a namespace from turning Ready until
// [Kubelet.SetReady] says so. Pods that are Ready already stay so.
func (k *Kubelet) ManualReadiness(namespace string, manual bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.manual[namespace] = manual
	k.loop.revisit(cache.NamespaceIndex, namespace)
}

// SetStartUpTime has a namespace's pods turn Ready so long after they start.
func (k *Kubelet) SetStartUpTime(namespace string, d time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.startUp[namespace] = d
}

// HoldTerminating keeps the deleted pods of a namespace in Terminating.
func (k *Kubelet) HoldTerminating(namespace string, hold bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[namespace] = hold
	k.loop.revisit(cache.NamespaceIndex, namespace)
}

// SetReady fixes what a pod's readiness probe answers from now on. A later pod
// of the same name does not inherit it. The status follows shortly.
func (k *Kubelet) SetReady(pod *corev1.Pod, ready bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.ready[pod.UID] = ready
	k.loop.queue.Add(cache.MetaObjectToName(pod))
}

// Restart counts a restart of a pod's containers. The status shows it at the next change of readiness.
func (k *Kubelet) Restart(pod *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.restarts[pod.UID]++
}

// Fail moves a pod to the Failed phase, as a node-pressure eviction does.
func (k *Kubelet) Fail(ctx context.Context, namespace, name string) error {
	pods := k.client.CoreV1().Pods(namespace)
	return EditStatus(ctx, pods, name, func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodFailed
		SetReadyCondition(pod, false)
	})
}

func (k *Kubelet) reconcile(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil || pod.Spec.NodeName == "" {
		return err
	}
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if apierrors.IsNotFound(err) {
		// The cache may just be behind.
		node, err = k.client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return k.remove(ctx, pod)
	} else if err != nil {
		return err
	}

	ready, held := k.orders(pod)
	switch {
	case !nodeIsReady(node):
		return k.report(ctx, pod, false)
	case pod.DeletionTimestamp != nil && !held:
		return k.stop(ctx, pod)
	case pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil:
		return k.start(ctx, pod)
	case pod.Status.Phase == corev1.PodRunning:
		return k.report(ctx, pod, ready)
	}
	return nil
}

func (k *Kubelet) orders(pod *corev1.Pod) (ready, held bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ready, fixed := k.ready[pod.UID]
	if !fixed {
		ready = IsReady(pod) || !k.manual[pod.Namespace] && pod.Spec.Containers[0].Image != BadImage && k.hasStartedUp(pod)
	}
	return ready, k.held[pod.Namespace]
}

// hasStartedUp counts from its first call for the pod, and has the pod revisited in time.
func (k *Kubelet) hasStartedUp(pod *corev1.Pod) bool {
	if k.startUp[pod.Namespace] == 0 {
		return true
	}
	if k.starting[pod.UID].IsZero() {
		k.starting[pod.UID] = time.Now()
	}
	left := k.startUp[pod.Namespace] - time.Since(k.starting[pod.UID])
	if left > 0 {
		k.loop.queue.AddAfter(cache.MetaObjectToName(pod), left)
	}
	return left <= 0
}

func (k *Kubelet) start(ctx context.Context, pod *corev1.Pod) error {
	n := k.addresses.Add(1)
	pod = pod.DeepCopy()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.PodIP = fmt.Sprintf("10.%d.%d.%d", 128+byte(n>>16), byte(n>>8), byte(n))
	pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
	SetReadyCondition(pod, false)
	// As in the kubelet, the first conditions are no newer than the start.
	pod.Status.StartTime = new(metav1.Now())
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func (k *Kubelet) report(ctx context.Context, pod *corev1.Pod, ready bool) error {
	if IsReady(pod) == ready {
		return nil
	}
	pod = pod.DeepCopy()
	SetReadyCondition(pod, ready)
	k.mu.Lock()
	pod.Status.ContainerStatuses[0].RestartCount = k.restarts[pod.UID]
	k.mu.Unlock()
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// stop has an evicted pod use as much of its grace period as the disruption controller
// needs to see it go. A successor that came sooner would count as evicted for two minutes.
func (k *Kubelet) stop(ctx context.Context, pod *corev1.Pod) error {
	evicted := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
	if evicted && time.Now().Before(pod.DeletionTimestamp.Time) {
		budgets, err := k.client.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pdb := range budgets.Items {
			if _, unseen := pdb.Status.DisruptedPods[pod.Name]; unseen {
				k.loop.queue.AddAfter(cache.MetaObjectToName(pod), 20*time.Millisecond)
				return nil
			}
		}
	}
	return k.remove(ctx, pod)
}

func (k *Kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      &metav1.Preconditions{UID: &pod.UID},
	})
}

// SetReadyCondition has a pod's status say that its containers run, and whether they are Ready.
func SetReadyCondition(pod *corev1.Pod, ready bool) {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	pod.Status.Conditions = slices.Concat(others, []corev1.PodCondition{condition})
	// `kubectl get` counts these.
	pod.Status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Ready: ready, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
}

package cluster

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Patience is how long a wait lasts. It is ample on a busy machine, yet well
// short of the five minutes after which the scheduler retries a parked pod
// unprompted, so a missed wake-up fails a test.
const Patience = 90 * time.Second

// Eventually waits until check returns nil.
func (e *Env) Eventually(check func() error) {
	e.t.Helper()
	e.Must(Poll(e.t.Context(), Patience, func(context.Context) error { return check() }))
}

// WaitPods waits until the namespace's pods pass a check, and returns them.
func (e *Env) WaitPods(check func(Pods) error) (pods Pods) {
	e.t.Helper()
	e.Eventually(func() (err error) {
		if pods, err = e.Cluster.Pods(e.t.Context(), e.Namespace); err != nil {
			return err
		}
		return check(pods)
	})
	return pods
}

// WaitBound waits until exactly n pods are bound and none is terminating, and
// returns those n.
func (e *Env) WaitBound(n int) Pods {
	e.t.Helper()
	return e.waitCount(n, "bound", IsBound)
}

// WaitReady waits until exactly n pods are Ready and none is terminating, and
// returns those n.
func (e *Env) WaitReady(n int) Pods {
	e.t.Helper()
	return e.waitCount(n, "Ready", IsReady)
}

func (e *Env) waitCount(n int, state string, in func(*corev1.Pod) bool) Pods {
	e.t.Helper()
	return e.WaitPods(func(pods Pods) error {
		if leaving := pods.Where(func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }); len(leaving) > 0 {
			return fmt.Errorf("pods %v are terminating", leaving.Names())
		}
		if got := len(pods.Where(in)); got != n {
			return fmt.Errorf("%d pods are %s, want %d", got, state, n)
		}
		return nil
	}).Where(in)
}

// WaitPod waits until a pod exists and passes a check, and returns it.
func (e *Env) WaitPod(name string, check func(*corev1.Pod) error) *corev1.Pod {
	e.t.Helper()
	return e.WaitPods(func(pods Pods) error {
		if pods[name] == nil {
			return fmt.Errorf("there is no pod %s", name)
		}
		return check(pods[name])
	})[name]
}

// WaitPending waits until a pod says that it cannot be scheduled, in a message
// that has all of the phrases.
func (e *Env) WaitPending(name string, phrases ...string) *corev1.Pod {
	e.t.Helper()
	return e.WaitPod(name, func(pod *corev1.Pod) error {
		if WhyWaiting(pod) == "" {
			return fmt.Errorf("pod %s does not say that it waits; its node is %q", name, pod.Spec.NodeName)
		}
		return mentions("pod "+name, WhyWaiting(pod), phrases)
	})
}

// SetReady fixes the readiness of pods once they are bound, and waits until
// their status shows it. See [Kubelet.SetReady].
func (e *Env) SetReady(ready bool, names ...string) {
	e.t.Helper()
	for _, name := range names {
		e.WaitPod(name, func(pod *corev1.Pod) error {
			e.Cluster.Kubelet.SetReady(pod, ready)
			if pod.Status.Phase != corev1.PodRunning || IsReady(pod) != ready {
				return fmt.Errorf("pod %s is %s with ready=%t", name, pod.Status.Phase, IsReady(pod))
			}
			return nil
		})
	}
}

// WaitPolicy waits until a policy's status is of its current generation and
// passes a check, and returns the policy.
func (e *Env) WaitPolicy(name string, check func(*v1alpha1.IsolationPolicy) error) (policy *v1alpha1.IsolationPolicy) {
	e.t.Helper()
	e.Eventually(func() (err error) {
		if policy, err = e.Cluster.Policies(e.Namespace).Get(e.t.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		if policy.Status.ObservedGeneration != policy.Generation {
			return fmt.Errorf("policy %s reports on generation %d of %d", name, policy.Status.ObservedGeneration, policy.Generation)
		}
		return check(policy)
	})
	return policy
}

// WaitCondition waits until a policy's condition has a status, and a reason
// and message that between them have all of the phrases.
func (e *Env) WaitCondition(name, condition string, status metav1.ConditionStatus, phrases ...string) *v1alpha1.IsolationPolicy {
	e.t.Helper()
	return e.WaitPolicy(name, func(policy *v1alpha1.IsolationPolicy) error {
		got := meta.FindStatusCondition(policy.Status.Conditions, condition)
		if got == nil || got.Status != status {
			return fmt.Errorf("condition %s of policy %s is not %s: %v", condition, name, status, got)
		}
		return mentions("condition "+condition, got.Reason+": "+got.Message, phrases)
	})
}

func mentions(subject, message string, phrases []string) error {
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			return fmt.Errorf("%s says %q, which lacks %q", subject, message, phrase)
		}
	}
	return nil
}

// waitGone waits until an object is gone, or another has taken its name.
func waitGone[T metav1.Object](e *Env, client Editable[T], old T) {
	e.t.Helper()
	e.Eventually(func() error {
		current, err := client.Get(e.t.Context(), old.GetName(), metav1.GetOptions{})
		if err == nil && current.GetUID() == old.GetUID() {
			return fmt.Errorf("%s still exists", old.GetName())
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}

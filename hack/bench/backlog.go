package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// constraint is how a backlog asks for its pods to be kept apart.
type constraint int

const (
	unconstrained constraint = iota
	// zoneGroups and aliasedGroups give each StatefulSet a policy with AtBind seeds.
	zoneGroups
	aliasedGroups
	// zoneSpread and hostAntiAffinity are the nearest stock equivalents.
	zoneSpread
	hostAntiAffinity
)

func (c constraint) hasPolicy() bool { return c == zoneGroups || c == aliasedGroups }

// backlog is the waiting pods of some equal StatefulSets.
type backlog struct {
	constraint     constraint
	sets, replicas int
	// onePolicy has all sets share a policy.
	onePolicy bool
	// groups is the number of a policy's groups, if it is not zoneCount.
	groups  int
	balance v1alpha1.BalanceMode
	// oneAHost adds host anti-affinity to a set that has a policy.
	oneAHost bool
	// shippedLimits leaves the scheduler its own default rate limits.
	shippedLimits bool

	// These edit each object before it is created, if they are set.
	editPolicy func(*v1alpha1.IsolationPolicy)
	editSet    func(*appsv1.StatefulSet)
	editPod    func(pod *corev1.Pod, ordinal int)
}

func (b backlog) groupCount() int { return cmp.Or(b.groups, zoneCount) }

func (b backlog) policyOf(set string) string {
	if b.onePolicy {
		return setName(0)
	}
	return set
}

func setName(i int) string { return fmt.Sprint("db", i) }

func (b backlog) pods() int { return b.sets * b.replicas }

func groupName(zone string) string { return "rack-" + zone }

// load creates a backlog's policies, StatefulSets and pods.
func (f *fixture) load(ctx context.Context, namespace string, b backlog, scheduler string) error {
	sets := make([]*appsv1.StatefulSet, b.sets)
	err := inParallel(ctx, b.sets, func(ctx context.Context, i int) (err error) {
		name := setName(i)
		if b.constraint.hasPolicy() && b.policyOf(name) == name {
			if _, err := f.Policies(namespace).Create(ctx, b.policy(name), metav1.CreateOptions{}); err != nil {
				return err
			}
		}
		sets[i], err = f.Client.AppsV1().StatefulSets(namespace).Create(ctx, b.statefulSet(name, scheduler), metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, b.pods(), func(ctx context.Context, i int) error {
		pod := podOf(sets[i/b.replicas], i%b.replicas)
		if b.editPod != nil {
			b.editPod(pod, i%b.replicas)
		}
		_, err := f.Client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

// unload deletes the backlog, so that no run inherits a roster or a placement.
func (f *fixture) unload(ctx context.Context, namespace string) error {
	now, all := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}
	return errors.Join(
		f.Client.CoreV1().Pods(namespace).DeleteCollection(ctx, now, all),
		f.Client.AppsV1().StatefulSets(namespace).DeleteCollection(ctx, now, all),
		f.Policies(namespace).DeleteCollection(ctx, now, all),
		f.Client.PolicyV1().PodDisruptionBudgets(namespace).DeleteCollection(ctx, now, all))
}

func (b backlog) policy(name string) *v1alpha1.IsolationPolicy {
	policy := &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	policy.Spec.Seeds = &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}
	policy.Spec.Balance = b.balance
	for i := range b.groupCount() {
		group := v1alpha1.Group{Name: v1alpha1.Name(fmt.Sprint("rack-", i+1))}
		if b.constraint == zoneGroups {
			group.Name = v1alpha1.Name(groupName(zoneName(i)))
			group.Zones = []v1alpha1.Name{v1alpha1.Name(zoneName(i))}
		}
		policy.Spec.Groups = append(policy.Spec.Groups, group)
	}
	if b.editPolicy != nil {
		b.editPolicy(policy)
	}
	return policy
}

// guard gives a policy a budget, and a zone's loss to survive.
func guard(policy *v1alpha1.IsolationPolicy) {
	policy.Spec.Disruption = &v1alpha1.Disruption{MaxUnavailable: new(intstr.FromString("100%"))}
	policy.Spec.Survive = &v1alpha1.Survive{TopologyKey: corev1.LabelTopologyZone}
}

func guardWithCheck(policy *v1alpha1.IsolationPolicy) {
	guard(policy)
	policy.Spec.Disruption.Checks = []v1alpha1.Selector{{cluster.LabelApp: checkApp}}
}

func (b backlog) statefulSet(name, scheduler string) *appsv1.StatefulSet {
	workload := cluster.Workload{Name: name, Replicas: int32(b.replicas), Scheduler: scheduler, CPU: "100m"}
	if b.constraint.hasPolicy() {
		workload.Policy = b.policyOf(name)
	}
	set := workload.StatefulSet()
	switch spec := &set.Spec.Template.Spec; {
	case b.constraint == zoneSpread:
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
		}}
	case b.constraint == hostAntiAffinity || b.oneAHost:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: set.Spec.Selector}},
		}}
	}
	if b.editSet != nil {
		b.editSet(set)
	}
	return set
}

// podOf builds a pod as the StatefulSet controller would.
func podOf(set *appsv1.StatefulSet, ordinal int) *corev1.Pod {
	name := fmt.Sprint(set.Name, "-", ordinal)
	labels := map[string]string{appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal)}
	maps.Copy(labels, set.Spec.Template.Labels)
	owner := metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       set.Spec.Template.Spec,
	}
}

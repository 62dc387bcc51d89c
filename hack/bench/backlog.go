package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// constraint is how a backlog asks for its pods to be kept apart.
type constraint int

const (
	unconstrained constraint = iota
	// zoneGroups and aliasedGroups give each StatefulSet a policy with three
	// groups and AtBind seeds.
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
}

func (b backlog) pods() int { return b.sets * b.replicas }

func groupName(zone string) string { return "rack-" + zone }

// load creates a backlog's policies, StatefulSets and pods.
func (f *fixture) load(ctx context.Context, b backlog, scheduler string) error {
	sets := make([]*appsv1.StatefulSet, b.sets)
	err := inParallel(ctx, b.sets, func(ctx context.Context, i int) (err error) {
		name := fmt.Sprint("db", i)
		if b.constraint.hasPolicy() {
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
		_, err := f.Client.CoreV1().Pods(namespace).Create(ctx, podOf(sets[i/b.replicas], i%b.replicas), metav1.CreateOptions{})
		return err
	})
}

// unload deletes the backlog, so that no run inherits a roster or a placement.
func (f *fixture) unload(ctx context.Context) error {
	now, all := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}
	return errors.Join(
		f.Client.CoreV1().Pods(namespace).DeleteCollection(ctx, now, all),
		f.Client.AppsV1().StatefulSets(namespace).DeleteCollection(ctx, now, all),
		f.Policies(namespace).DeleteCollection(ctx, now, all))
}

func (b backlog) policy(name string) *v1alpha1.IsolationPolicy {
	policy := &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	policy.Spec.Seeds = &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}
	for i := range zoneCount {
		group := v1alpha1.Group{Name: v1alpha1.Name(groupName(zoneName(i)))}
		if b.constraint == zoneGroups {
			group.Zones = []v1alpha1.Name{v1alpha1.Name(zoneName(i))}
		}
		policy.Spec.Groups = append(policy.Spec.Groups, group)
	}
	return policy
}

func (b backlog) statefulSet(name, scheduler string) *appsv1.StatefulSet {
	workload := cluster.Workload{Name: name, Replicas: int32(b.replicas), Scheduler: scheduler, CPU: "100m"}
	if b.constraint.hasPolicy() {
		workload.Policy = name
	}
	set := workload.StatefulSet()
	switch spec := &set.Spec.Template.Spec; b.constraint {
	case zoneSpread:
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
		}}
	case hostAntiAffinity:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: set.Spec.Selector}},
		}}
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

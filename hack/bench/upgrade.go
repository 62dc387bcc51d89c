package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const (
	upgradeNodes = 30
	// upgradePatience is what replacing one pod may take, besides its start-up.
	upgradePatience = 10 * time.Second
)

// roller is what replaces a StatefulSet's pods. Bulkhead places them either way.
type roller string

const (
	byBulkhead   roller = ours
	byController roller = "the StatefulSet controller"
)

// upgradeCase is a row of the table. atMost bounds Bulkhead's time, as a share of the controller's.
type upgradeCase struct {
	replicas int
	// watched is false for canarySeconds: 0.
	watched bool
	atMost  float64
}

func (b *bench) upgradesOf(c upgradeCase) (ours, stock upgrade) {
	ours = upgrade{replicas: c.replicas, roller: byBulkhead, startUp: b.startUp}
	if c.watched {
		ours.canary = b.canary
	}
	return ours, upgrade{replicas: c.replicas, roller: byController, startUp: b.startUp}
}

// upgrade is one StatefulSet that gets a new image.
type upgrade struct {
	replicas int
	roller   roller
	startUp  time.Duration
	canary   time.Duration
}

// startLiveCluster is for the workloads that need controllers and kubelets. Its scheduler has the shipped rate limit.
func startLiveCluster(ctx context.Context) (*cluster.Cluster, *cluster.Scheduler, error) {
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return nil, nil, err
	}
	err = inParallel(ctx, upgradeNodes, func(ctx context.Context, i int) error {
		return c.AddNode(ctx, cluster.Node{Name: nodeName(i), Zone: zoneName(i)})
	})
	scheduler, startErr := c.StartScheduler(ctx, cluster.SchedulerOptions{})
	if err = errors.Join(err, startErr); err != nil {
		c.Stop()
	}
	return c, scheduler, err
}

func (b *bench) timeUpgrades(ctx context.Context, w workload) error {
	c, _, err := startLiveCluster(ctx)
	if err != nil {
		return err
	}
	defer c.Stop()
	var upgrades []upgrade
	for _, row := range w.upgrades {
		ours, stock := b.upgradesOf(row)
		if upgrades = append(upgrades, ours); !slices.Contains(upgrades, stock) {
			upgrades = append(upgrades, stock)
		}
	}
	// Every set is at rest before any clock starts.
	for i, u := range upgrades {
		for round := range b.rounds {
			if err := u.deploy(ctx, c, upgradeNamespace(i, round)); err != nil {
				return fmt.Errorf("deploying %d pods: %w", u.replicas, err)
			}
		}
	}
	// The controller's rounds are long and nearly idle, so they all run at once.
	// Bulkhead's would share its rate limit, so they take turns.
	runs := make([]results, len(upgrades))
	var inTurn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, u := range upgrades {
		runs[i] = make(results, b.rounds)
		for round := range b.rounds {
			group.Go(func() error {
				if u.roller == byBulkhead {
					inTurn.Lock()
					defer inTurn.Unlock()
				}
				r, err := u.run(ctx, c, upgradeNamespace(i, round))
				if err != nil {
					return fmt.Errorf("%d pods by %s: %w", u.replicas, u.roller, err)
				}
				b.progress.Printf("%s: %d pods by %s: %.0f %s, %.0f %s", w.name, u.replicas, u.roller, r[waves], waves, r[upgradeSeconds], upgradeSeconds)
				runs[i][round] = r
				return c.Client.AppsV1().StatefulSets(upgradeNamespace(i, round)).Delete(ctx, setName(0), metav1.DeleteOptions{})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	printUpgradeHeader(b.out, b.startUp)
	for _, row := range w.upgrades {
		ours, stock := b.upgradesOf(row)
		printUpgradeRow(b.out, ours, runs[slices.Index(upgrades, ours)], runs[slices.Index(upgrades, stock)], row.atMost)
	}
	return nil
}

func upgradeNamespace(upgrade, round int) string { return fmt.Sprintf("upgrade-%d-%d", upgrade, round) }

// run measures from the edit of the template until every pod is new and Ready.
func (u upgrade) run(ctx context.Context, c *cluster.Cluster, namespace string) (result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	history, err := cluster.Record[*corev1.Pod](ctx, c.Client.CoreV1().Pods(namespace))
	if err != nil {
		return nil, err
	}
	c.Kubelet.SetStartUpTime(namespace, u.startUp)
	sets, start := c.Client.AppsV1().StatefulSets(namespace), time.Now()
	err = cluster.Edit(ctx, sets, setName(0), func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("example.com/db:", set.Generation)
	})
	if err != nil {
		return nil, err
	}
	err = cluster.Poll(ctx, cluster.Patience+u.canary+time.Duration(u.replicas)*(u.startUp+upgradePatience), func(ctx context.Context) error {
		set, err := sets.Get(ctx, setName(0), metav1.GetOptions{})
		if err != nil {
			return err
		}
		if s, all := set.Status, int32(u.replicas); s.ObservedGeneration < set.Generation || s.UpdatedReplicas < all || s.ReadyReplicas < all {
			return fmt.Errorf("%d pods are new, and %d are Ready", s.UpdatedReplicas, s.ReadyReplicas)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	elapsed := time.Since(start)
	versions, err := history.Versions(ctx)
	if err != nil {
		return nil, err
	}
	n, err := countWaves(versions)
	return result{waves: float64(n), upgradeSeconds: elapsed.Seconds()}, err
}

// deploy returns once the set is Ready and, if it has a budget, that is at rest.
func (u upgrade) deploy(ctx context.Context, c *cluster.Cluster, namespace string) error {
	b := backlog{constraint: zoneGroups, sets: 1, replicas: u.replicas}
	policy, set := b.policy(setName(0)), b.statefulSet(setName(0), bulkhead.schedulerName())
	conditions := []string{v1alpha1.ConditionReady}
	if u.roller == byBulkhead {
		guard(policy)
		policy.Spec.Rollout = &v1alpha1.Rollout{CanarySeconds: new(int32(u.canary.Seconds()))}
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		conditions = append(conditions, v1alpha1.ConditionDrainable)
	}
	if err := c.CreateNamespace(ctx, namespace); err != nil {
		return err
	}
	if _, err := c.Policies(namespace).Create(ctx, policy, metav1.CreateOptions{}); err != nil {
		return err
	}
	if _, err := c.Client.AppsV1().StatefulSets(namespace).Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return err
	}
	return cluster.Poll(ctx, 3*cluster.Patience, func(ctx context.Context) error {
		policy, err := c.Policies(namespace).Get(ctx, policy.Name, metav1.GetOptions{})
		for _, condition := range conditions {
			if err == nil && !meta.IsStatusConditionTrue(policy.Status.Conditions, condition) {
				err = fmt.Errorf("the policy is not %s: %v", condition, policy.Status.Conditions)
			}
		}
		return err
	})
}

// countWaves counts the times that a pod went down while all were up. It fails
// if two groups were ever down together.
func countWaves(history []cluster.Version[*corev1.Pod]) (n int, err error) {
	// down holds each such pod's group, which its successor lacks until it is bound.
	down := map[string]string{}
	for _, version := range history {
		pod, group := version.Object, version.Object.Labels[v1alpha1.LabelGroup]
		if !version.Deleted && pod.DeletionTimestamp == nil && cluster.IsReady(pod) {
			delete(down, pod.Name)
			continue
		}
		if down[pod.Name] != "" {
			continue
		}
		if len(down) == 0 {
			n++
		}
		for other, otherGroup := range down {
			if otherGroup != group {
				return n, fmt.Errorf("%s of %s and %s of %s were down together", pod.Name, group, other, otherGroup)
			}
		}
		down[pod.Name] = group
	}
	return n, nil
}

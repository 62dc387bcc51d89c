package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// labelSmallNode is on the nodes that a tenant's run adds.
const labelSmallNode = "bench.bulkhead.dev/small"

// tenant is a namespace that makes the scheduler's work hard.
type tenant struct {
	backlog backlog
	// hang is a resource to which the namespace's writes never get an answer.
	hang string
	// refusedFor has the namespace's Bindings refused, and their attempts counted for that long.
	refusedFor time.Duration
	// disturb, if set, makes the nth of some changes while the neighbour is timed.
	disturb      func(*fixture, context.Context, int) error
	disturbances int
}

func tenantWorkloads(nodes int, scaled func(n, least int) int) []workload {
	thousand, members, sets, groups := scaled(1000, 9), scaled(300, 6), scaled(200, 2), scaled(v1alpha1.MaxGroups, 3)
	changes, hostnames := scaled(20, 2), scaled(1000, 9)
	beside := func(name, title string, t tenant) workload {
		t.disturbances = changes
		return workload{name: "beside-" + name, title: title, nodes: nodes, tenant: &t, measure: (*bench).watchNeighbour}
	}
	return []workload{
		beside("sets", fmt.Sprintf("%d one-pod StatefulSets in one policy", thousand), tenant{
			backlog: onePodSets(thousand), disturb: (*fixture).recreatePod,
		}),
		beside("groups", fmt.Sprintf("%d aliased groups under BestEffort, with %d members", groups, members), tenant{
			backlog: manyGroups(groups, members, v1alpha1.BalanceBestEffort), disturb: (*fixture).recreatePod,
		}),
		beside("refused", fmt.Sprintf("%d members whose Bindings are refused", scaled(30, 3)), tenant{
			backlog:    backlog{constraint: zoneGroups, sets: 1, replicas: scaled(30, 3)},
			refusedFor: time.Duration(scaled(60, 1)) * time.Second,
		}),
		beside("unfit", fmt.Sprintf("%d members that fit nowhere, and %d new small nodes", members, changes), tenant{
			backlog: backlog{constraint: zoneGroups, sets: 1, replicas: members, editSet: askTooMuch},
			disturb: (*fixture).addSmallNode,
		}),
		beside("pod-writes", "4 policies whose pod writes hang", tenant{
			backlog: backlog{constraint: zoneGroups, sets: 4, replicas: 2 * zoneCount, editPod: runFirstPods},
			hang:    "pods",
		}),
		beside("status-writes", fmt.Sprintf("%d pending members whose policy's status writes hang", thousand), tenant{
			backlog: backlog{constraint: zoneGroups, sets: 1, replicas: thousand},
			hang:    v1alpha1.Plural + "/status",
		}),
		beside("replicas", fmt.Sprintf("%d StatefulSets of a million replicas, with no pods", sets), tenant{
			backlog: backlog{constraint: zoneGroups, sets: sets, onePolicy: true, editSet: wantAMillion},
			disturb: (*fixture).scaleUp,
		}),
		beside("hostnames", fmt.Sprintf("%d groups of %d hostnames, and %d new nodes", groups, hostnames, changes), tenant{
			backlog: backlog{constraint: aliasedGroups, sets: 1, replicas: groups, groups: groups, editPolicy: listHostnames(hostnames)},
			disturb: (*fixture).addSmallNode,
		}),
		beside("annotations", fmt.Sprintf("%d claims whose annotations are not UTF-8", changes), tenant{
			backlog: backlog{constraint: zoneGroups, sets: 1, replicas: zoneCount},
			disturb: (*fixture).addBadClaim,
		}),
		beside("roster", fmt.Sprintf("A roster that is replaced %d times with a full one of strangers", changes), tenant{
			backlog: backlog{constraint: zoneGroups, sets: 1, replicas: zoneCount},
			disturb: (*fixture).replaceRoster,
		}),
	}
}

func askTooMuch(set *appsv1.StatefulSet) {
	set.Spec.Template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("1000")
}

func wantAMillion(set *appsv1.StatefulSet) { set.Spec.Replicas = new(int32(1_000_000)) }

// runFirstPods gives the controller pods to label, beside those that PreBind marks.
func runFirstPods(pod *corev1.Pod, ordinal int) {
	if ordinal < zoneCount {
		pod.Spec.NodeName = nodeName(ordinal)
	}
}

// listHostnames deals out node names, most of which no node has.
func listHostnames(n int) func(*v1alpha1.IsolationPolicy) {
	return func(policy *v1alpha1.IsolationPolicy) {
		groups := policy.Spec.Groups
		for i := range n * len(groups) {
			group := &groups[i%len(groups)]
			group.Hostnames = append(group.Hostnames, v1alpha1.Name(nodeName(i)))
		}
	}
}

func (f *fixture) recreatePod(ctx context.Context, _ int) error {
	set, err := f.Client.AppsV1().StatefulSets(namespace).Get(ctx, setName(0), metav1.GetOptions{})
	if err != nil {
		return err
	}
	pods, pod := f.Client.CoreV1().Pods(namespace), podOf(set, 0)
	if err := pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}); err != nil {
		return err
	}
	_, err = pods.Create(ctx, pod, metav1.CreateOptions{})
	return err
}

func (f *fixture) scaleUp(ctx context.Context, _ int) error {
	return cluster.Edit(ctx, f.Client.AppsV1().StatefulSets(namespace), setName(0), func(set *appsv1.StatefulSet) {
		*set.Spec.Replicas++
	})
}

func (f *fixture) replaceRoster(ctx context.Context, n int) error {
	members := make([]v1alpha1.Member, v1alpha1.MaxLastingMembers)
	for i := range members {
		members[i] = v1alpha1.Member{Name: fmt.Sprint("stranger", n, "-", i), Group: groupName(zoneName(i)), Settled: true}
	}
	return cluster.EditStatus(ctx, f.Policies(namespace), setName(0), func(policy *v1alpha1.IsolationPolicy) {
		policy.Status.Members = members
	})
}

// addSmallNode adds a node that no pod fits on.
func (f *fixture) addSmallNode(ctx context.Context, n int) error {
	return f.AddNode(ctx, cluster.Node{
		Name: nodeName(f.nodes + n), Zone: zoneName(n), CPU: "10m", Labels: map[string]string{labelSmallNode: "true"},
	})
}

// addBadClaim spoils each annotation in turn. Only protobuf carries such text.
func (f *fixture) addBadClaim(ctx context.Context, n int) error {
	config := rest.CopyConfig(f.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	member := fmt.Sprint(setName(0), "-", zoneCount+n)
	claim := cluster.Workload{Disk: cluster.ZonalClass}.StatefulSet().Spec.VolumeClaimTemplates[0]
	claim.Name = cluster.ClaimName(member)
	claim.Annotations = map[string]string{
		v1alpha1.AnnotationPolicy:   setName(0),
		v1alpha1.AnnotationGroup:    groupName(zoneName(n)),
		v1alpha1.AnnotationMember:   member,
		v1alpha1.AnnotationWorkload: "StatefulSet/" + setName(0),
	}
	keys := []string{v1alpha1.AnnotationPolicy, v1alpha1.AnnotationGroup, v1alpha1.AnnotationMember, v1alpha1.AnnotationWorkload}
	claim.Annotations[keys[n%len(keys)]] += "\xc3"
	_, err = client.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, &claim, metav1.CreateOptions{})
	return err
}

// evictTenant deletes all that a tenant's run has made.
func (f *fixture) evictTenant(ctx context.Context) error {
	claims := f.Client.CoreV1().PersistentVolumeClaims(namespace)
	list, err := claims.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, claim := range list.Items {
		// No controller runs that would remove the finalizer.
		patch := []byte(`{"metadata":{"finalizers":null}}`)
		if _, err := claims.Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return errors.Join(
		claims.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
		f.Client.CoreV1().Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: labelSmallNode}),
		f.unload(ctx, namespace),
		f.unload(ctx, neighbourNamespace))
}

// inject puts the tenant's faults in force. Each pod's Bindings have their own, which counts its attempts.
func (t *tenant) inject(proxy *cluster.Proxy) (faults []*cluster.Fault) {
	if t.hang != "" {
		faults = append(faults, proxy.Inject(cluster.Rule{Namespace: namespace, Resource: t.hang, Action: cluster.Hold}))
	}
	if t.refusedFor > 0 {
		for i := range t.backlog.replicas {
			faults = append(faults, proxy.Inject(cluster.Rule{
				Namespace: namespace, Resource: "pods/binding", Name: fmt.Sprint(setName(0), "-", i),
				Action: cluster.Fail, Code: http.StatusForbidden,
			}))
		}
	}
	return faults
}

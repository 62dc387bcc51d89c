package upgrade

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// snapshot is a cluster's objects as a release left them, without their managedFields.
type snapshot struct {
	Nodes        []corev1.Node                  `json:"nodes"`
	Policies     []v1alpha1.IsolationPolicy     `json:"policies"`
	Volumes      []corev1.PersistentVolume      `json:"volumes"`
	Claims       []corev1.PersistentVolumeClaim `json:"claims"`
	Pods         []corev1.Pod                   `json:"pods"`
	StatefulSets []appsv1.StatefulSet           `json:"statefulSets"`
	Budgets      []policyv1.PodDisruptionBudget `json:"budgets"`
}

// object is a pointer to an API object of type T.
type object[T any] interface {
	*T
	metav1.Object
}

func takeSnapshot(t *testing.T, e *cluster.Env) snapshot {
	ctx, core, all := t.Context(), e.Cluster.Client.CoreV1(), metav1.ListOptions{}
	nodes, nodesErr := core.Nodes().List(ctx, all)
	policies, policiesErr := e.Cluster.Policies(namespace).List(ctx, all)
	volumes, volumesErr := core.PersistentVolumes().List(ctx, all)
	claims, claimsErr := core.PersistentVolumeClaims(namespace).List(ctx, all)
	pods, podsErr := core.Pods(namespace).List(ctx, all)
	sets, setsErr := e.Cluster.Client.AppsV1().StatefulSets(namespace).List(ctx, all)
	budgets, budgetsErr := e.Cluster.Client.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, all)
	e.Must(errors.Join(nodesErr, policiesErr, volumesErr, claimsErr, podsErr, setsErr, budgetsErr))
	return snapshot{
		unmanaged(nodes.Items), unmanaged(policies.Items), unmanaged(volumes.Items),
		unmanaged(claims.Items), unmanaged(pods.Items), unmanaged(sets.Items), unmanaged(budgets.Items),
	}
}

func unmanaged[T any, P object[T]](items []T) []T {
	for i := range items {
		P(&items[i]).SetManagedFields(nil)
	}
	return items
}

func (s snapshot) pods() cluster.Pods {
	pods := cluster.Pods{}
	for i := range s.Pods {
		pods[s.Pods[i].Name] = &s.Pods[i]
	}
	return pods
}

// renames holds pairs of old and new text, for strings.NewReplacer.
type renames []string

// loadSnapshot creates a file's objects. The API server gives each a new UID,
// so a second pass writes all that refers to one. It returns the snapshot with
// the new UIDs.
func loadSnapshot(t *testing.T, e *cluster.Env, path string) snapshot {
	text, err := os.ReadFile(path)
	e.Must(err)
	var stored, loaded snapshot
	// Strictness fails the test if a stored field is no longer read.
	e.Must(yaml.UnmarshalStrict(text, &stored))
	uids := stored.create(t, e)
	e.Must(yaml.UnmarshalStrict([]byte(strings.NewReplacer(uids...).Replace(string(text))), &loaded))
	loaded.link(t, e)
	return loaded
}

// create makes the pods before their StatefulSets, which adopt them.
func (s snapshot) create(t *testing.T, e *cluster.Env) (uids renames) {
	core := e.Cluster.Client.CoreV1()
	for i := range s.Volumes {
		// The binder writes it again, from the claim's volumeName.
		s.Volumes[i].Spec.ClaimRef = nil
	}
	uids = append(uids, createAll(t, s.Nodes, core.Nodes().Create)...)
	uids = append(uids, createAll(t, s.Policies, e.Cluster.Policies(namespace).Create)...)
	uids = append(uids, createAll(t, s.Volumes, core.PersistentVolumes().Create)...)
	claims := createAll(t, s.Claims, core.PersistentVolumeClaims(namespace).Create)
	for i := 0; i < len(claims); i += 2 {
		uids = append(uids, claims[i], claims[i+1], claimsDigest(claims[i]), claimsDigest(claims[i+1]))
	}
	uids = append(uids, createAll(t, s.Pods, core.Pods(namespace).Create)...)
	uids = append(uids, createAll(t, s.Budgets, e.Cluster.Client.PolicyV1().PodDisruptionBudgets(namespace).Create)...)
	return append(uids, createAll(t, s.StatefulSets, e.Cluster.Client.AppsV1().StatefulSets(namespace).Create)...)
}

func createAll[T any, P object[T]](t *testing.T, items []T,
	create func(context.Context, P, metav1.CreateOptions) (P, error)) (uids renames) {
	for _, item := range items {
		object := P(&item)
		old := object.GetUID()
		object.SetUID("")
		object.SetResourceVersion("")
		// The garbage collector would delete an object whose owner's UID is unknown.
		object.SetOwnerReferences(nil)
		created, err := create(t.Context(), object, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		uids = append(uids, string(old), string(created.GetUID()))
	}
	return uids
}

// claimsDigest is status.founder.claims for a member with one claim. It repeats
// the released rule on purpose, so that a change to the scheduler's shows.
func claimsDigest(uid string) string {
	sum := sha256.Sum256([]byte(uid))
	return hex.EncodeToString(sum[:16])
}

func (s snapshot) link(t *testing.T, e *cluster.Env) {
	for _, stored := range s.Claims {
		e.Eventually(func() error {
			claim, err := e.Cluster.Client.CoreV1().PersistentVolumeClaims(namespace).Get(t.Context(), stored.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			return same("phase of "+claim.Name, claim.Status.Phase, stored.Status.Phase)
		})
	}
	for _, stored := range s.Pods {
		e.EditPod(stored.Name, func(pod *corev1.Pod) {
			pod.OwnerReferences, pod.Annotations = stored.OwnerReferences, stored.Annotations
		})
	}
	for _, stored := range s.Budgets {
		restoreBudget(t, e, stored)
	}
	policies := e.Cluster.Policies(namespace)
	for _, stored := range s.Policies {
		e.Must(cluster.Edit(t.Context(), policies, stored.Name, func(policy *v1alpha1.IsolationPolicy) {
			policy.OwnerReferences = stored.OwnerReferences
		}))
		e.Must(cluster.EditStatus(t.Context(), policies, stored.Name, func(policy *v1alpha1.IsolationPolicy) {
			policy.Status = *stored.Status.DeepCopy()
			policy.Status.ObservedGeneration = policy.Generation
			for i := range policy.Status.Conditions {
				policy.Status.Conditions[i].ObservedGeneration = policy.Generation
			}
		}))
	}
}

// restoreBudget edits a budget until it has the stored generation, which its checksum covers.
func restoreBudget(t *testing.T, e *cluster.Env, stored policyv1.PodDisruptionBudget) {
	budgets := e.Cluster.Client.PolicyV1().PodDisruptionBudgets(namespace)
	for left := int32(stored.Generation) - 2; left >= 0; left-- {
		e.Must(cluster.Edit(t.Context(), budgets, stored.Name, func(pdb *policyv1.PodDisruptionBudget) {
			pdb.OwnerReferences = stored.OwnerReferences
			pdb.Spec.MinAvailable = new(intstr.FromInt32(stored.Spec.MinAvailable.IntVal + left))
		}))
	}
}

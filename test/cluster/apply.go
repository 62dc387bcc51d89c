package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Manifest reads a file, given by its path from the repository's root.
func (c *Cluster) Manifest(path string) ([]byte, error) {
	return os.ReadFile(filepath.Join(c.Root(), path))
}

// Apply applies YAML documents in order, as `kubectl apply --server-side`
// does. Objects that name no namespace go into the given one.
func (c *Cluster) Apply(ctx context.Context, namespace string, manifest []byte) error {
	objects, err := decodeManifest(manifest)
	if err != nil {
		return err
	}
	return c.applyObjects(ctx, namespace, objects)
}

// CreateNamespace creates a namespace.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	_, err := c.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// Install applies manifests/install.yaml, and waits until its CRD and its
// admission policy are in force. It leaves out the Deployment, whose part
// [Cluster.StartScheduler] plays.
func (c *Cluster) Install(ctx context.Context) error {
	manifest, err := c.Manifest("manifests/install.yaml")
	if err != nil {
		return err
	}
	objects, err := decodeManifest(manifest)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })
	if err := c.applyObjects(ctx, SchedulerNamespace, objects); err != nil {
		return err
	}
	err = Poll(ctx, startTimeout, func(context.Context) error {
		_, err := c.Client.Discovery().ServerResourcesForGroupVersion(v1alpha1.GroupVersion().String())
		return err
	})
	if err != nil {
		return fmt.Errorf("waiting for the CRD: %w", err)
	}
	return c.waitForAdmissionPolicy(ctx)
}

// waitForAdmissionPolicy tries a write that RBAC allows and the policy forbids.
func (c *Cluster) waitForAdmissionPolicy(ctx context.Context) error {
	scheduler, err := kubernetes.NewForConfig(c.ConfigFor(SchedulerUser))
	if err != nil {
		return err
	}
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	probe, err := pods.Create(ctx, Workload{Name: "admission-probe", Scheduler: "none"}.Pod(), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	err = Poll(ctx, startTimeout, func(ctx context.Context) error {
		_, err := scheduler.CoreV1().Pods(probe.Namespace).Patch(ctx, probe.Name, types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"foreign":"label"}}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil {
			return errors.New("the admission policy lets the scheduler write any label")
		}
		if strings.Contains(err.Error(), "ValidatingAdmissionPolicy") {
			return nil
		}
		return err
	})
	return errors.Join(err, pods.Delete(ctx, probe.Name, metav1.DeleteOptions{}))
}

func decodeManifest(manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		// A document may hold only comments.
		if object != nil {
			objects = append(objects, object)
		}
	}
}

func (c *Cluster) applyObjects(ctx context.Context, namespace string, objects []*unstructured.Unstructured) error {
	client, err := dynamic.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	groups, err := restmapper.GetAPIGroupResources(c.Client.Discovery())
	if err != nil {
		return err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, object := range objects {
		kind := object.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return err
		}
		scope := metav1.NamespaceNone
		if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
			scope = cmp.Or(object.GetNamespace(), namespace)
		}
		_, err = client.Resource(mapping.Resource).Namespace(scope).
			Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "bulkhead-test", Force: true})
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", kind.Kind, object.GetName(), err)
		}
	}
	return nil
}

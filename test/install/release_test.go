package install

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/manifests"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

func TestUpgradeUpdatesTheCRDAndUninstallKeepsPolicies(t *testing.T) {
	ctx := t.Context()
	c, err := cluster.Start(ctx, cluster.Options{SkipInstall: true, APIOnly: true})
	must(t, err)
	t.Cleanup(c.Stop)
	release := func(args ...string) {
		t.Helper()
		_, err := chart.Run(t, append(args, "--namespace=infra", "--kubeconfig="+c.Kubeconfig)...)
		must(t, err)
	}
	shortNames := func() []string {
		t.Helper()
		crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
		crd, err := dynamic.NewForConfigOrDie(c.Config).Resource(crds).Get(ctx, v1alpha1.Resource().GroupResource().String(), metav1.GetOptions{})
		must(t, err)
		names, _, err := unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
		must(t, err)
		return names
	}

	release("install", "bulkhead", olderChart(t), helm.Image, "--create-namespace")
	if got := shortNames(); len(got) != 0 {
		t.Fatalf("the older CRD has the short names %v", got)
	}
	policies := c.Policies(metav1.NamespaceDefault)
	must(t, cluster.Poll(ctx, cluster.Patience, func(ctx context.Context) error {
		_, err := policies.Create(ctx, &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "db"}}, metav1.CreateOptions{})
		return err
	}))

	release("upgrade", "bulkhead", helm.Chart, helm.Image)
	if len(shortNames()) == 0 {
		t.Error("the upgrade left the CRD as it was")
	}

	release("uninstall", "bulkhead")
	if _, err := c.Client.AppsV1().Deployments("infra").Get(ctx, "bulkhead", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("reading the Deployment after the uninstall: %v", err)
	}
	release("install", "bulkhead", helm.Chart, helm.Image)
	if _, err := policies.Get(ctx, "db", metav1.GetOptions{}); err != nil {
		t.Errorf("the policy did not outlive an uninstall and a new install: %v", err)
	}
}

// olderChart returns a copy of the chart whose CRD has no short name.
func olderChart(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(installed.Root(), helm.Chart))))
	var crd map[string]any
	must(t, yaml.Unmarshal(manifests.CRD(), &crd))
	unstructured.RemoveNestedField(crd, "spec", "names", "shortNames")
	text, err := yaml.Marshal(crd)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "files", "bulkhead.dev_isolationpolicies.yaml"), text, 0o600))
	return dir
}

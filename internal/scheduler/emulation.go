package scheduler

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"bulkhead.dev/bulkhead/internal/startup"
)

const (
	emulationFlag = "emulated-version"
	// emulationRange is how many minor versions back Kubernetes can emulate.
	emulationRange = 3
)

// emulateServer sets --emulated-version to the API server's version, unless
// the user has set it, and returns its value. A scheduler that is newer than
// its server waits for ever on APIs that the server lacks.
func emulateServer(ctx context.Context, flags *pflag.FlagSet, opts *options.Options, kubeconfig string) (string, error) {
	config, err := clientcmd.BuildConfigFromFlags(opts.Master, kubeconfig)
	if err != nil {
		return "", fmt.Errorf("finding the cluster (outside one, pass --kubeconfig): %w", err)
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	server, err := startup.ServerVersion(ctx, client)
	if err != nil {
		return "", err
	}
	built := opts.ComponentGlobalsRegistry.EffectiveVersionFor(compatibility.DefaultKubeComponent).BinaryVersion()
	emulated, err := versionToEmulate(server, built)
	if err != nil {
		return "", err
	}
	if flags.Changed(emulationFlag) {
		return flags.Lookup(emulationFlag).Value.String(), nil
	}
	return emulated, flags.Set(emulationFlag, emulated)
}

func versionToEmulate(serving, built *version.Version) (string, error) {
	newest := version.MajorMinor(built.Major(), built.Minor())
	switch oldest := newest.SubtractMinor(emulationRange); {
	case serving.LessThan(oldest):
		return "", fmt.Errorf("the API server is Kubernetes %s, and this scheduler needs %s to %s: upgrade the cluster", serving, oldest, newest)
	case serving.GreaterThan(newest):
		return newest.String(), nil
	}
	return serving.String(), nil
}

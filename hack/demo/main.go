// Command demo places two examples with the real scheduler on a throw-away
// control plane, and prints where their pods went.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	sandbox := flag.Bool("sandbox", false, "keep the cluster up until interrupted, and print its kubeconfig")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *sandbox)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, sandbox bool) error {
	fmt.Fprintln(out, "Starting etcd, kube-apiserver, the controllers and bulkhead-scheduler, with nine simulated nodes in three zones.")
	d, err := start(ctx, out)
	if err != nil {
		return err
	}
	defer d.cluster.Stop()

	for _, example := range []string{"three-zones", "one-zone"} {
		if err := d.show(ctx, example); err != nil {
			return fmt.Errorf("%s: %w", example, err)
		}
	}
	if sandbox {
		fmt.Fprintf(out, `
The cluster is up until you press Ctrl-C. Its pods turn Ready but run nothing. In another shell:

  export KUBECONFIG=%s
  kubectl apply -f manifests/examples/bare-metal.yaml
  %s status bare-metal
`, d.cluster.Kubeconfig, d.plugin)
		<-ctx.Done()
	}
	return nil
}

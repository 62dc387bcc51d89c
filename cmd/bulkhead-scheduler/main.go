// Command bulkhead-scheduler is kube-scheduler with Bulkhead's plugins.
package main

import (
	"os"

	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"          // --logging-format=json
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // client metrics
	_ "k8s.io/component-base/metrics/prometheus/version"  // the build metric

	"bulkhead.dev/bulkhead/internal/scheduler"
)

func main() {
	os.Exit(cli.Run(scheduler.NewCommand()))
}

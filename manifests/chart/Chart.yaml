apiVersion: v2
name: bulkhead
description: A Kubernetes scheduler that gives replicated stateful systems racks and seeds
type: application
# `make dist` sets both versions in the packaged chart.
version: 0.0.0-devel
appVersion: v0.0.0-devel
# The suffix admits vendors' versions, such as v1.34.1-gke.100.
kubeVersion: ">=1.34.0-0"
keywords: [scheduler, statefulset, rack-awareness]

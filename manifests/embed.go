// Package manifests gives the binaries the manifests that they share with users.
package manifests

import _ "embed"

//go:embed crds/bulkhead.dev_isolationpolicies.yaml
var crd string

//go:embed scheduler-config.yaml
var schedulerConfig string

// CRD returns the IsolationPolicy CustomResourceDefinition as YAML.
func CRD() []byte { return []byte(crd) }

// SchedulerConfig returns the built-in scheduler configuration as YAML.
func SchedulerConfig() []byte { return []byte(schedulerConfig) }

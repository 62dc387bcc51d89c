package kubectl

import (
	"fmt"
	"testing"
)

func TestPlanNamesBudgetsInTheFilesAndInTheCluster(t *testing.T) {
	const budget = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %s}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
`
	env, p := newEnv(t)
	env.AddZones(1, "a")
	env.Must(shared.Apply(t.Context(), env.Namespace, fmt.Appendf(nil, budget, "live")))
	p.stdin = fmt.Sprintf(budget+`---
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata: {name: db}
spec: {disruption: {}, nodePlacement: {nodeSelector: {test.bulkhead.dev/pool: %s}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  template:
    metadata:
      labels: {app: db, bulkhead.dev/policy: db}
    spec: {schedulerName: bulkhead, containers: [{name: db}]}
`, "chart", env.Namespace)
	p.want("plan -f -", 0, "PodDisruptionBudget chart also selects members", "PodDisruptionBudget live also selects members",
		"StatefulSet/db has no readiness probe")
}

# Seeds leave a node when kured starts to reboot it. Install kured's chart with
# values/kured.yaml, or run it with:
#
#   --pre-reboot-node-labels=lifecycle=notready
#   --post-reboot-node-labels=lifecycle=ready
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: rebooted
spec:
  seeds:
    mode: AtBind
  maintenanceLabels:
    lifecycle: notready
---
# Bulkhead blocks no eviction. This holds kured's next drain until the members
# of the last node are Ready again.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rebooted
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: rebooted
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rebooted
spec:
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: rebooted
  template:
    metadata:
      labels:
        app: rebooted
        bulkhead.dev/policy: rebooted
    spec:
      schedulerName: bulkhead
      containers:
      - name: db
        image: registry.example.com/db:1

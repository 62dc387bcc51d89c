# Members run only on nodes that are set aside for them:
#
#   kubectl label node NODE pool=db
#   kubectl taint node NODE dedicated=db:NoSchedule
#
# Install the chart with values/dedicated-nodes.yaml, which allows the toleration.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: dedicated-nodes
spec:
  nodePlacement:
    nodeSelector:
      pool: db
    tolerations:
    - {key: dedicated, value: db, effect: NoSchedule}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: dedicated-nodes
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: dedicated-nodes
  template:
    metadata:
      labels:
        app: dedicated-nodes
        bulkhead.dev/policy: dedicated-nodes
    spec:
      schedulerName: bulkhead
      containers:
      - name: db
        image: registry.example.com/db:1

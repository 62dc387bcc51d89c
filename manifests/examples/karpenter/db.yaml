# Three racks on the nodes of nodepool.yaml, which Karpenter makes from none.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: db
spec:
  # Listed, because a zone with no nodes yet cannot be discovered.
  groups:
  - {name: rack1, zones: [us-east-1a]}
  - {name: rack2, zones: [us-east-1b]}
  - {name: rack3, zones: [us-east-1c]}
  nodePlacement:
    nodeSelector:
      example.com/pool: db
  # With the NodePool's budgets and terminationGracePeriod, drifted nodes go a rack at a time.
  disruption:
    maxUnavailable: 100%
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
        bulkhead.dev/policy: db
    spec:
      schedulerName: bulkhead
      # Has the group's zone and the policy's selector written where Karpenter reads them.
      schedulingGates:
      - name: bulkhead.dev/assign
      tolerations:
      - {key: dedicated, value: db, effect: NoSchedule}
      containers:
      - name: db
        image: registry.example.com/db:1
        readinessProbe:
          tcpSocket: {port: 7000}
        resources:
          requests: {cpu: "1", memory: 2Gi}

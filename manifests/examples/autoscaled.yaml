# For clusters that run Cluster Autoscaler or Karpenter. The gate has each pod's
# group written into its node affinity, so the new node comes up in the right zone.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: autoscaled
spec:
  # Listed, because a zone with no nodes yet cannot be discovered.
  groups:
  - {name: rack1, zones: [us-east1-b]}
  - {name: rack2, zones: [us-east1-c]}
  - {name: rack3, zones: [us-east1-d]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: autoscaled
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: autoscaled
  template:
    metadata:
      labels:
        app: autoscaled
        bulkhead.dev/policy: autoscaled
    spec:
      schedulerName: bulkhead
      schedulingGates:
      - name: bulkhead.dev/assign
      containers:
      - name: db
        image: registry.example.com/db:1
        resources:
          requests: {cpu: "1", memory: 2Gi}

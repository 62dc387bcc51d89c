# Three racks on nodes that have no zone or rack labels. A group with only a
# name covers every node, and no two groups share a host.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: bare-metal
spec:
  groups:
  - name: rack1
  - name: rack2
  - name: rack3
  seeds:
    mode: AtBind
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bare-metal
spec:
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: bare-metal
  template:
    metadata:
      labels:
        app: bare-metal
        bulkhead.dev/policy: bare-metal
    spec:
      schedulerName: bulkhead
      containers:
      - name: db
        image: registry.example.com/db:1

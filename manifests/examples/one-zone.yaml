# Three racks inside one zone. The names are aliases for the same nodes, and
# no two racks share a host.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: one-zone
spec:
  groups:
  - {name: rack1, zones: [us-east1-b], numInstances: 2}
  - {name: rack2, zones: [us-east1-b], numInstances: 2}
  - {name: rack3, zones: [us-east1-b], numInstances: 2}
  seeds:
    mode: AtBind
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: one-zone
spec:
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: one-zone
  template:
    metadata:
      labels:
        app: one-zone
        bulkhead.dev/policy: one-zone
    spec:
      schedulerName: bulkhead
      containers:
      - name: db
        image: registry.example.com/db:1
        volumeMounts:
        - {name: data, mountPath: /data}
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}

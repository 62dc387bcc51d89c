# One StatefulSet as three racks, a zone each, with a seed in every rack.
apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata:
  name: three-zones
spec:
  groups:
  - {name: rack1, zones: [us-east1-b]}
  - {name: rack2, zones: [us-east1-c]}
  - {name: rack3, zones: [us-east1-d]}
  seeds:
    mode: AtBind
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: three-zones
spec:
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: three-zones
  template:
    metadata:
      labels:
        app: three-zones
        bulkhead.dev/policy: three-zones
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

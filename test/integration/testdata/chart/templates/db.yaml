apiVersion: bulkhead.dev/v1alpha1
kind: IsolationPolicy
metadata: {name: db}
spec:
  disruption: {}
  rollout: {release: "{{ .Release.Revision }}"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  annotations: {bulkhead.dev/release: "{{ .Release.Revision }}"}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db, bulkhead.dev/policy: db}
    spec:
      schedulerName: bulkhead
      nodeSelector: {test.bulkhead.dev/pool: "{{ .Release.Namespace }}"}
      containers: [{name: main, image: "{{ .Values.image }}"}]

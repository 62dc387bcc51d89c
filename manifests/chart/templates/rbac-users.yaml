apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bulkhead:view
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [bulkhead.dev]
  resources: [isolationpolicies]
  verbs: [get, list, watch]
- apiGroups: [bulkhead.dev]
  resources: [isolationpolicies/status]
  verbs: [get]
---
# The status holds the roster, so no user role may write it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bulkhead:edit
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [bulkhead.dev]
  resources: [isolationpolicies]
  verbs: [create, update, patch, delete, deletecollection]
---
# Bind this to whatever scrapes the scheduler.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bulkhead:metrics-reader
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]

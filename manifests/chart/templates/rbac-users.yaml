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
{{- $readers := ternary .Values.leaseReaders (list (dict "kind" "Group" "name" "system:authenticated")) (hasKey .Values "leaseReaders") }}
---
# The kubectl plugin reads the Lease to learn whether a scheduler runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bulkhead:lease-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [bulkhead]
  verbs: [get]
{{- with $readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bulkhead:lease-reader
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bulkhead:lease-reader
subjects:
{{- range . }}
- {{ merge (dict) . (dict "apiGroup" (ternary "" "rbac.authorization.k8s.io" (eq .kind "ServiceAccount"))) | toYaml | indent 2 | trim }}
{{- end }}
{{- end }}

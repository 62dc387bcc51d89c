apiVersion: v1
kind: ServiceAccount
metadata:
  name: bulkhead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
---
# What Bulkhead needs beyond the stock scheduler's roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bulkhead:scheduler
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
rules:
# create is for a profile's defaultPolicy, and patch keeps one that a user has edited.
# That patch drops an owner, for which OpenShift asks for delete. The scheduler deletes no policy.
- apiGroups: [bulkhead.dev]
  resources: [isolationpolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [bulkhead.dev]
  resources: [isolationpolicies/status]
  verbs: [update]
# The ValidatingAdmissionPolicy bulkhead-pod-writes narrows this.
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
# For a policy's disruption. The stock scheduler's role reads them already.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [create, update, delete]
# For a policy's rollout. The stock scheduler's role deletes pods already.
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A policy that is made from defaultPolicy names its workload as its owner.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get]
{{- /* The API server keeps the stock roles in step with its own version. */}}
{{- range $role := list "bulkhead:scheduler" "system:kube-scheduler" "system:volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | replace "system:" "bulkhead:" }}
  labels:
    {{- include "bulkhead.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
{{ include "bulkhead.subjects" $ }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bulkhead:leader-election
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
rules:
# RBAC cannot limit create to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [bulkhead]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bulkhead:leader-election
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bulkhead:leader-election
subjects:
{{ include "bulkhead.subjects" . }}
---
# Lets the metrics endpoint authenticate its clients.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bulkhead:authentication-reader
  namespace: kube-system
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
{{ include "bulkhead.subjects" . }}

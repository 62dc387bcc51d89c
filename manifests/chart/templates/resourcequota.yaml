{{- if hasPrefix "system-" (.Values.priorityClassName | default "") }}
# Some clusters, GKE's among them, admit a critical pod only where a quota
# covers its class. This one is a permit, not a limit.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: bulkhead-critical-pods
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
    - scopeName: PriorityClass
      operator: In
      values: [{{ .Values.priorityClassName | quote }}]
{{- end }}

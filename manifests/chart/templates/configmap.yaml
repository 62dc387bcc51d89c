apiVersion: v1
kind: ConfigMap
metadata:
  name: bulkhead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
data:
  config.yaml: |
    {{- include "bulkhead.config" . | nindent 4 }}

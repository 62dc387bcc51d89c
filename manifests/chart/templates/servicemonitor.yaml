{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: bulkhead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "bulkhead.labels" . | fromYaml) (.Values.serviceMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "bulkhead.labels" . | nindent 6 }}
  endpoints:
  - port: https
    scheme: https
    interval: {{ .Values.serviceMonitor.interval }}
    # Keeps `namespace` the policy's, where the target's would overwrite it.
    honorLabels: true
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      # Like kube-scheduler, it signs its own certificate at start-up.
      insecureSkipVerify: true
{{- end }}

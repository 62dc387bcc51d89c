{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: bulkhead
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bulkhead.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  {{- $spec := .Files.Get "files/alerts.yaml" | fromYaml }}
  {{- range $group := $spec.groups }}
  {{- range $rule := $group.rules }}
  {{- $_ := set $rule "labels" (merge ($rule.labels | default dict) ($.Values.prometheusRule.alertLabels | default dict)) }}
  {{- if eq $rule.alert "BulkheadDrainsBlocked" }}
  {{- $_ := set $rule "for" ($.Values.prometheusRule.drainsBlockedFor | default $rule.for) }}
  {{- end }}
  {{- end }}
  {{- end }}
  {{- toYaml $spec | nindent 2 }}
{{- end }}

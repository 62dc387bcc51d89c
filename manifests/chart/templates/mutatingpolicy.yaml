{{- if (.Values.mutatingPolicy | default dict).enabled }}
{{- $served := .Capabilities.APIVersions }}
{{- $api := "admissionregistration.k8s.io/v1" }}
{{- /* Without a server, as under `helm template`, no kind at all is known. */}}
{{- if and ($served.Has (print $api "/ValidatingAdmissionPolicy")) (not ($served.Has (print $api "/MutatingAdmissionPolicy"))) }}
{{- $api = print $api "beta1" }}
{{- if not ($served.Has (print $api "/MutatingAdmissionPolicy")) }}
{{- fail "mutatingPolicy.enabled needs MutatingAdmissionPolicy, which this cluster does not serve: it is on from Kubernetes 1.36" }}
{{- end }}
{{- end }}
{{- $names := list }}
{{- range (include "bulkhead.config" . | fromYaml).profiles }}
{{- if contains "\"IsolationGroups\"" (toJson .plugins) }}
{{- $names = append $names (.schedulerName | default "default-scheduler") }}
{{- end }}
{{- end }}
{{- if not $names }}
{{- fail "mutatingPolicy.enabled needs a profile that enables IsolationGroups" }}
{{- end }}
# Lets a workload opt in with the policy's label alone.
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: bulkhead-members
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
spec:
  # A member that another scheduler placed would be in the wrong rack for life.
  failurePolicy: Fail
  # A webhook may add the label later.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions:
      - {key: bulkhead.dev/policy, operator: Exists}
      - {key: bulkhead.dev/policy, operator: NotIn, values: [""]}
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE]
      scope: "*"
      resources: [pods]
  matchConditions:
  # Kubernetes refuses a gate on a pod that has a node.
  - name: has-no-node
    expression: object.spec.?nodeName.orValue('') == ''
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >-
        Object{
          metadata: Object.metadata{annotations: {'bulkhead.dev/admitted': 'true'}},
          spec: Object.spec{
            schedulerName: object.spec.schedulerName in {{ toJson $names }} ? object.spec.schedulerName : {{ first $names | toJson }},
            schedulingGates: [Object.spec.schedulingGates{name: 'bulkhead.dev/assign'}]
          }
        }
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: bulkhead-members
  labels:
    {{- include "bulkhead.labels" . | nindent 4 }}
spec:
  policyName: bulkhead-members
{{- end }}

{{- /*
Helm never upgrades what is under crds/, so the CRD is a template. The
annotation keeps it, and with it every policy, through an uninstall.
*/}}
{{- $crd := .Files.Get "files/bulkhead.dev_isolationpolicies.yaml" | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- toYaml $crd }}

{{- /* The objects are those of the kustomize install, which make generate writes to rendered/. */}}
{{- if and (eq .Values.profile "enforce") (semverCompare "<1.28.0-0" .Capabilities.KubeVersion.Version) }}
  {{- fail "the enforce profile needs OpenShift 4.15 or later. Use profile: audit, and set spec.mode: Enforce in the policy" }}
{{- end }}

{{- $files := list "common" .Values.profile }}
{{- if .Values.monitoring.enabled }}
  {{- $files = append $files "monitoring" }}
{{- end }}

{{- range $file := $files }}
  {{- range $.Files.Get (printf "rendered/%s.yaml" $file) | splitList "\n---\n" }}
    {{- $object := fromYaml . }}
    {{- if eq $object.kind "Deployment" }}
      {{- include "upgrade-guard.customizePod" (dict "pod" $object.spec.template.spec "values" $.Values) }}
    {{- else if eq $object.kind "CustomResourceDefinition" }}
      {{- /* Deleting the CRD would delete the admin's policy. */}}
      {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
    {{- else if and (eq $object.kind "Namespace") (eq $object.metadata.name $.Release.Namespace) }}
      {{- /* The namespace that holds the release has to exist before it. */}}
      {{- continue }}
    {{- else if and (eq $object.metadata.name "upgrade-guard-read-pods") (not $.Values.rbac.listPods) }}
      {{- continue }}
    {{- end }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}

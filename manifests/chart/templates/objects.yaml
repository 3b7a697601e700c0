{{- /* The chart installs the same objects as the kustomizations. make generate writes them to rendered/. */}}
{{- $profile := include "upgrade-guard.profile" . }}
{{- if and (eq $profile "enforce") (semverCompare "<1.28.0-0" .Capabilities.KubeVersion.Version) }}
  {{- fail "the enforce profile needs OpenShift 4.15 or later. Use profile: audit, and set spec.mode: Enforce in the policy" }}
{{- end }}

{{- $files := list "common" $profile }}
{{- if .Values.monitoring.enabled }}
  {{- $files = append $files "monitoring" }}
{{- end }}

{{- range $file := $files }}
  {{- range $.Files.Get (printf "rendered/%s.yaml" $file) | splitList "\n---\n" }}
    {{- $object := fromYaml . }}
    {{- if eq $object.kind "Deployment" }}
      {{- include "upgrade-guard.customizePod" (dict "pod" $object.spec.template.spec "values" $.Values) }}
      {{- if $.Values.policy.create }}
        {{- /* A template cannot read the previous revision, so this annotation tells the next revision that the release already manages the policy. */}}
        {{- $_ := mergeOverwrite $object.metadata (dict "annotations" (dict "upgradeguard.io/release-has-policy" "true")) }}
      {{- end }}
    {{- else if eq $object.kind "CustomResourceDefinition" }}
      {{- /* Deleting the CRD would delete the admin's policy. */}}
      {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
    {{- else if and (eq $object.kind "Namespace") (eq $object.metadata.name $.Release.Namespace) }}
      {{- /* Skip the Namespace if the release is stored in it, because it must then exist before the installation. */}}
      {{- continue }}
    {{- else if and (eq $object.metadata.name "upgrade-guard-read-pods") (not $.Values.rbac.listPods) }}
      {{- continue }}
    {{- end }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}

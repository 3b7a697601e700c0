{{- /*
The policy is an ordinary object of the release, with two exceptions that a hook makes up for:

1. Helm cannot create an object in the same step as its CRD, so the first install creates the policy afterwards.
2. Helm 3 changes nothing in a custom object while it adopts it, so the first change of that policy replaces it.
*/}}
{{- define "upgrade-guard.policy" }}
---
apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  name: cluster
  labels:
    app.kubernetes.io/managed-by: Helm
  annotations:
    meta.helm.sh/release-name: {{ quote .release.Name }}
    meta.helm.sh/release-namespace: {{ quote .release.Namespace }}
    helm.sh/resource-policy: keep
    {{- if .asHook }}
    helm.sh/hook: post-install,post-upgrade,post-rollback
    {{- end }}
    {{- if .isFirst }}
    upgradeguard.io/first-spec: {{ quote .spec }}
    {{- end }}
spec: {{ .spec }}
{{- end }}

{{- $spec := .Values.policy.spec | default dict | toJson }}
{{- if not .Values.policy.create }}
  {{- if .Values.policy.spec }}
    {{- fail "policy.spec is set, but would be ignored. Set policy.create: true" }}
  {{- end }}
{{- else if not (.Capabilities.APIVersions.Has "upgradeguard.io/v1alpha1") }}
  {{- include "upgrade-guard.policy" (dict "release" .Release "spec" $spec "asHook" true "isFirst" true) }}
{{- else }}
  {{- $stored := lookup "upgradeguard.io/v1alpha1" "UpgradePolicy" "" "cluster" }}
  {{- $firstSpec := dig "metadata" "annotations" "upgradeguard.io/first-spec" $spec $stored }}
  {{- $replace := ne $firstSpec $spec }}
  {{- if and $stored (or $replace .Release.IsInstall) (not (has (dig "spec" dict $stored | toJson) (list $spec $firstSpec))) }}
    {{- fail "the cluster's UpgradePolicy differs from policy.spec, and Helm cannot merge the two yet. Copy its spec to policy.spec for one run, or delete it, or do without policy.create" }}
  {{- end }}
  {{- include "upgrade-guard.policy" (dict "release" .Release "spec" $spec) }}
  {{- if $replace }}
    {{- include "upgrade-guard.policy" (dict "release" .Release "spec" $spec "asHook" true) }}
  {{- end }}
{{- end }}

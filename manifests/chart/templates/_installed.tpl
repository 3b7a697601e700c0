{{- /* Prints the profile from the values. If none is set, prints the installed profile, or audit for a new installation. */}}
{{- define "upgrade-guard.profile" }}
  {{- $profile := .Values.profile }}
  {{- if not $profile }}
    {{- $profile = "audit" }}
    {{- /* Check the Deployment first, because an admin may have deleted the webhook configuration in an emergency. */}}
    {{- with lookup "apps/v1" "Deployment" "upgrade-guard" "upgrade-guard" }}
      {{- $arguments := (first .spec.template.spec.containers).args | join " " }}
      {{- if not (regexMatch "--mode[= ]Audit" $arguments) }}
        {{- $profile = "enforce" }}
      {{- end }}
    {{- else }}
      {{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "upgrade-guard").webhooks }}
        {{- if eq .failurePolicy "Fail" }}
          {{- $profile = "enforce" }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- $profile }}
{{- end }}

{{- /* Prints the cluster's UpgradePolicy as JSON, or an empty object if there is none. */}}
{{- define "upgrade-guard.storedPolicy" }}
  {{- $stored := dict }}
  {{- if .Capabilities.APIVersions.Has "upgradeguard.io/v1alpha1" }}
    {{- $stored = lookup "upgradeguard.io/v1alpha1" "UpgradePolicy" "" "cluster" }}
  {{- end }}
  {{- toJson $stored }}
{{- end }}

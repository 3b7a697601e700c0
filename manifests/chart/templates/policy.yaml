{{- /*
The policy is an ordinary object of the release, with an annotation that stops Helm from deleting it. It must not be a hook,
because Helm deletes a hook's object before it runs the hook again.
*/}}
{{- $stored := include "upgrade-guard.storedPolicy" . | fromJson }}
{{- $annotations := dig "metadata" "annotations" dict $stored }}
{{- $spec := .Values.policy.spec | default dict | toJson }}

{{- if and .Release.IsUpgrade (hasKey $annotations "helm.sh/hook") }}
  {{- fail "an earlier revision created the UpgradePolicy with a Helm hook. Any rollback to that revision deletes the policy, including an automatic rollback by --atomic. Pass --no-hooks to this upgrade and to every rollback to that revision. Before you continue, run: oc annotate upgradepolicy cluster helm.sh/hook- upgradeguard.io/first-spec-" }}
{{- end }}

{{- if .Values.policy.create }}
  {{- if not (.Capabilities.APIVersions.Has "upgradeguard.io/v1alpha1") }}
    {{- fail "policy.create needs the UpgradePolicy CRD, and Helm cannot create both in one step. Install without policy.create and policy.spec, then set them in an upgrade. For helm template, pass --api-versions upgradeguard.io/v1alpha1" }}
  {{- end }}

  {{- /* Helm 3 does not update a custom resource while adopting it, so the stored policy must already match the chart. */}}
  {{- $deployment := lookup "apps/v1" "Deployment" "upgrade-guard" "upgrade-guard" }}
  {{- $alreadyInRelease := dig "metadata" "annotations" "upgradeguard.io/release-has-policy" "" $deployment }}
  {{- if and $stored (not $alreadyInRelease) }}
    {{- $storedSpec := dig "spec" dict $stored | toJson }}
    {{- if ne $storedSpec $spec }}
      {{- fail (printf "the cluster's UpgradePolicy differs from policy.spec, and Helm cannot change the policy in the same run that adopts it. For this run only, set policy.spec to the cluster's current value: %s" $storedSpec) }}
    {{- end }}
    {{- if ne (get $annotations "helm.sh/resource-policy") "keep" }}
      {{- fail "a rollback would delete the cluster's UpgradePolicy after Helm has adopted it. Before you continue, run: oc annotate --overwrite upgradepolicy cluster helm.sh/resource-policy=keep" }}
    {{- end }}
  {{- end }}
---
apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  name: cluster
  annotations:
    helm.sh/resource-policy: keep
spec: {{ $spec }}
{{- else if .Values.policy.spec }}
  {{- fail "policy.spec is set, but would be ignored. Set policy.create: true" }}
{{- end }}

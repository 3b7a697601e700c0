#!/usr/bin/env bash
# Usage: manifests/deploy.sh IMAGE PROFILE TIMEOUT OC...
# Installs or upgrades the guard. make deploy calls this script. If PROFILE is empty, the installed profile is kept.
set -euo pipefail
image=$1 profile=$2 timeout=$3
shift 3
cli=("$@")

oc() { command "${cli[@]}" "$@"; }

fail() {
  echo "error: $1" >&2
  exit 2
}

[[ $profile =~ ^(enforce|audit|)$ ]] || fail "PROFILE must be enforce or audit"

# Check the Deployment first, because an admin may have deleted the webhook configuration in an emergency.
if [[ -z $profile ]]; then
  arguments=$(oc get deployment upgrade-guard -n upgrade-guard --ignore-not-found -o 'jsonpath={.spec.template.spec.containers[0].args[*]}')
  on_failure=$(oc get validatingwebhookconfiguration upgrade-guard --ignore-not-found -o 'jsonpath={.webhooks[*].failurePolicy}')
  if [[ $arguments =~ --mode[=\ ]Audit || -z $arguments && $on_failure == Ignore ]]; then
    profile=audit
  else
    profile=enforce
  fi
fi

server=$(oc get --raw /version)
if [[ $profile == enforce && $server =~ \"v1\.(1[0-9]|2[0-7])\. ]]; then
  fail "the enforce profile needs OpenShift 4.15 or later. Use PROFILE=audit, and set spec.mode: Enforce in the policy"
fi

release=$(oc get deployment upgrade-guard -n upgrade-guard --ignore-not-found -o 'jsonpath={.metadata.annotations.meta\.helm\.sh/release-name}')
[[ -z $release ]] || fail "the guard is managed by the Helm release $release. Use helm upgrade to change it"

echo "Deploying the $profile profile."
rendered=$(oc kustomize "$(dirname "$0")/$profile" | sed "s|image: upgrade-guard:dev$|image: $image|")

# The webhook configuration is the last rendered object. It is applied only if all other objects were applied.
sed '/^apiVersion: admissionregistration/,$d' <<<"$rendered" | oc apply -f -
if [[ $profile == enforce ]]; then
  oc rollout status deployment upgrade-guard -n upgrade-guard --timeout="$timeout" ||
    fail "the new pods are not ready, so the webhook configuration was not changed. To see the cause, run: oc describe pods -n upgrade-guard. Then run make deploy again"
fi
sed -n '/^apiVersion: admissionregistration/,$p' <<<"$rendered" | oc apply -f -

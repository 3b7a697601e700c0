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

apply_webhook() { oc kustomize "$(dirname "$0")/$1" | sed -n '/^apiVersion: admissionregistration/,$p' | oc apply -f -; }

# await_probe sends the dry run that the guard itself uses as a probe, until the guard answers or the time is up.
await_probe() {
  local lease='{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"name":"upgrade-guard-probe","labels":{"upgradeguard.io/probe":""}}}'
  local deadline=$((SECONDS + seconds))
  until [[ $(oc create -n upgrade-guard --dry-run=server --validate=false -f - <<<"$lease" 2>&1) == *"upgrade-guard received the probe"* ]]; do
    ((SECONDS < deadline)) || return 1
    sleep 1
  done
}

[[ $timeout =~ ^(([0-9]+)h)?(([0-9]+)m)?(([0-9]+)s)?$ && -n $timeout ]] || fail "DEPLOY_TIMEOUT must be a duration such as 90s or 5m"
seconds=$((10#${BASH_REMATCH[2]:-0} * 3600 + 10#${BASH_REMATCH[4]:-0} * 60 + 10#${BASH_REMATCH[6]:-0}))
[[ $profile =~ ^(enforce|audit|)$ ]] || fail "PROFILE must be enforce or audit"

on_failure=$(oc get validatingwebhookconfiguration upgrade-guard --ignore-not-found -o 'jsonpath={.webhooks[*].failurePolicy}')

# Check the Deployment first, because an admin may have deleted the webhook configuration in an emergency.
if [[ -z $profile ]]; then
  arguments=$(oc get deployment upgrade-guard -n upgrade-guard --ignore-not-found -o 'jsonpath={.spec.template.spec.containers[0].args[*]}')
  if [[ $arguments =~ --mode[=\ ]Audit || -z $arguments && -n $on_failure && $on_failure != *Fail* ]]; then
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

  # The probe needs a webhook configuration. Use the one that fails open, unless the cluster already fails closed.
  if [[ $on_failure == *Fail* ]]; then apply_webhook enforce; else apply_webhook audit; fi
  await_probe ||
    fail "the API server cannot reach the guard, so the enforce profile was not installed. Check that the service CA has injected the CA bundle into the ValidatingWebhookConfiguration upgrade-guard, and that no NetworkPolicy blocks port 9443. Then run make deploy again"
fi
apply_webhook "$profile"

#!/usr/bin/env bash
# Tests the shipped alerts. The spec of a PrometheusRule is a rule file as promtool takes it.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sed '1,/^spec:/d' manifests/components/monitoring/alerts.yaml >"$work/rules.yaml"
cp test/alerts/cases.yaml "$work"
.tools/bin/promtool check rules "$work/rules.yaml"
.tools/bin/promtool test rules "$work/cases.yaml"
sed -n 's/.*- alert: //p' "$work/rules.yaml" | while read -r alert; do
  grep -qx "## $alert" docs/alerts.md && grep -q "docs/alerts.md#$(tr '[:upper:]' '[:lower:]' <<<"$alert")$" "$work/rules.yaml" ||
    { echo "error: $alert has no runbook entry, or no link to it" >&2; exit 1; }
done

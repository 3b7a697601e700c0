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

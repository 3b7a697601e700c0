# Each replica reports the same, so every expression folds the pods together.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
spec:
  groups:
    - name: upgrade-guard
      rules:
        - alert: UpgradeGuardNextMinorBlocked
          # An update under way blocks the next for hours, and is no news.
          expr: |-
            max by (namespace, rule) (upgrade_guard_standing_findings{occasion="NextMinor", blocks="true"})
            unless on (namespace) upgrade_guard_standing_findings{occasion="NextMinor", rule="unfinished-update"}
          for: 1h
          # No label openShiftUpdatePrecheck: that would count against patches too.
          labels: {severity: info}
          annotations:
            summary: The rule {{ $labels.rule }} would block the next minor update.
            description: Run upgrade-guard check for the findings and their fixes.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnextminorblocked

        - alert: UpgradeGuardNextMinorNotChecked
          expr: max by (namespace, rule) (upgrade_guard_standing_not_checked{occasion="NextMinor"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The rule {{ $labels.rule }} lacks the data to check the next minor update.
            description: An update that it would block may be admitted. The policy's status says what is missing.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnextminornotchecked

        - alert: UpgradeGuardUnpooledNodes
          expr: max by (namespace) (upgrade_guard_unpooled_nodes) > 0
          for: 30m
          labels: {severity: warning, openShiftUpdatePrecheck: "true"}
          annotations:
            summary: "Nodes in no MachineConfigPool: {{ $value }}."
            description: They get no updates and no security fixes. Run upgrade-guard check for their names.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardunpoolednodes

        - alert: UpgradeGuardUpdateStuck
          expr: max by (namespace) (upgrade_guard_update_state{state="stuck"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The update that is under way is stuck.
            description: Run upgrade-guard status for the cause and its fix.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardupdatestuck

        - alert: UpgradeGuardUpdateStalled
          expr: |-
            max by (namespace, rule) (upgrade_guard_standing_findings{occasion="UpdateInProgress"})
            unless on (namespace) upgrade_guard_update_state{state=~"stuck|paused"} == 1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The rule {{ $labels.rule }} finds something ahead of the update that is under way.
            description: Run upgrade-guard status for the findings and their fixes.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardupdatestalled

        - alert: UpgradeGuardRequestNotAccepted
          expr: max by (namespace) (upgrade_guard_standing_verdict{occasion="StoredRequest"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: A requested update has gone unaccepted for 30 minutes.
            description: It can start unattended at any time. To withdraw it, run oc adm upgrade --clear.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardrequestnotaccepted

        - alert: UpgradeGuardOverrideUsed
          # The second half catches an override that a new pod admitted before its first scrape.
          expr: |-
            max by (namespace) (increase(upgrade_guard_overrides_total[1h]) > 0
              or upgrade_guard_overrides_total > 0 unless upgrade_guard_overrides_total offset 1h)
          labels: {severity: warning}
          annotations:
            summary: An update was admitted under an override.
            description: The Events on the ClusterVersion say by whom, and why.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardoverrideused

        - alert: UpgradeGuardDown
          expr: absent(up{namespace="upgrade-guard", job="upgrade-guard"} == 1)
          for: 10m
          labels: {severity: warning, namespace: upgrade-guard}
          annotations:
            summary: No replica of upgrade-guard can be reached.
            description: Minor updates are refused under the enforce profile, and go unchecked under the audit profile.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguarddown

        - alert: UpgradeGuardNotGuarding
          expr: max by (namespace) (upgrade_guard_condition{type="Guarding", status="False"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: No webhook configuration sends updates to upgrade-guard.
            description: The guard runs, but every update passes unchecked. Install it again.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnotguarding

        - alert: UpgradeGuardViewStale
          expr: max by (namespace) (upgrade_guard_view_stale) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: upgrade-guard cannot read the cluster.
            description: It checks no node or pool, and refuses minor updates if it enforces. Its log has the cause.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardviewstale

        - alert: UpgradeGuardCertificateExpiring
          expr: min by (namespace) (upgrade_guard_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The serving certificate of upgrade-guard expires within 30 days.
            description: The service CA should have replaced it long ago. Once it expires, the guard is as good as down.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardcertificateexpiring

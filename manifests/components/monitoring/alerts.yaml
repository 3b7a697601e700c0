# Every replica exports the same values, so each expression aggregates over the pods.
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
          # An update in progress blocks the next update for hours. That is expected, so the alert does not fire then.
          expr: |-
            max by (namespace, rule) (upgrade_guard_standing_findings{occasion="NextMinor", blocks="true"})
            unless on (namespace) upgrade_guard_standing_findings{occasion="NextMinor", rule="unfinished-update"}
          for: 1h
          # The label openShiftUpdatePrecheck is not set, because it would also affect patch updates.
          labels: {severity: info}
          annotations:
            summary: The rule {{ $labels.rule }} would block the next minor update.
            description: Run 'upgrade-guard check' to see the problems and how to fix them.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnextminorblocked

        - alert: UpgradeGuardNextMinorNotChecked
          expr: max by (namespace, rule) (upgrade_guard_standing_not_checked{occasion="NextMinor"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The rule {{ $labels.rule }} cannot check the next minor update, because data is missing.
            description: The guard may admit an update that this rule would block. The status of the UpgradePolicy shows which data is missing.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnextminornotchecked

        - alert: UpgradeGuardUnpooledNodes
          expr: max by (namespace) (upgrade_guard_unpooled_nodes) > 0
          for: 30m
          labels: {severity: warning, openShiftUpdatePrecheck: "true"}
          annotations:
            summary: "Number of nodes that are not in any MachineConfigPool: {{ $value }}."
            description: These nodes do not receive updates or security fixes. Run 'upgrade-guard check' to list them.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardunpoolednodes

        - alert: UpgradeGuardUpdateStuck
          expr: max by (namespace) (upgrade_guard_update_state{state="stuck"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The cluster update in progress is stuck.
            description: Run 'upgrade-guard status' to see the cause and how to fix it.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardupdatestuck

        - alert: UpgradeGuardUpdateStalled
          expr: |-
            max by (namespace, rule) (upgrade_guard_standing_findings{occasion="UpdateInProgress"})
            unless on (namespace) upgrade_guard_update_state{state=~"stuck|paused"} == 1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The rule {{ $labels.rule }} found a problem that may stop the update in progress.
            description: Run 'upgrade-guard status' to see the problems and how to fix them.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardupdatestalled

        - alert: UpgradeGuardRequestNotAccepted
          expr: max by (namespace) (upgrade_guard_standing_verdict{occasion="StoredRequest"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: An update was requested at least 30 minutes ago, but the cluster has not accepted it.
            description: The update can start at any time without further action. To cancel the request, run 'oc adm upgrade --clear'.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardrequestnotaccepted

        - alert: UpgradeGuardOverrideUsed
          # The second part of the expression detects an override that a new pod admitted before its first scrape.
          expr: |-
            max by (namespace) (increase(upgrade_guard_overrides_total[1h]) > 0
              or upgrade_guard_overrides_total > 0 unless upgrade_guard_overrides_total offset 1h)
          labels: {severity: warning}
          annotations:
            summary: An update was admitted under an override.
            description: The Events of the ClusterVersion show who used the override and the reason that was given.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardoverrideused

        - alert: UpgradeGuardDown
          expr: absent(up{namespace="upgrade-guard", job="upgrade-guard"} == 1)
          for: 10m
          labels: {severity: warning, namespace: upgrade-guard}
          annotations:
            summary: Prometheus cannot reach any replica of upgrade-guard.
            description: With the enforce profile, minor updates are refused until the guard is available again. With the audit profile, updates are admitted without checks.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguarddown

        - alert: UpgradeGuardNotGuarding
          expr: max by (namespace) (upgrade_guard_condition{type="Guarding", status="False"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Update requests do not reach upgrade-guard.
            description: The guard is running, but the API server does not call it or cannot reach it, so updates may be admitted without checks. The condition Guarding of the policy, or the log of the guard, gives the cause.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardnotguarding

        - alert: UpgradeGuardViewStale
          expr: max by (namespace) (upgrade_guard_view_stale) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: upgrade-guard cannot read the cluster.
            description: The guard cannot run the rules that need the missing data. In Enforce mode, it may refuse minor updates until it can read the cluster again. The guard's log shows the cause.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardviewstale

        - alert: UpgradeGuardCertificateExpiring
          expr: min by (namespace) (upgrade_guard_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The serving certificate of upgrade-guard expires within 30 days.
            description: The service CA should already have renewed the certificate. After the certificate expires, the API server will not be able to call the guard.
            runbook_url: https://github.com/upgrade-guard/upgrade-guard/blob/main/docs/alerts.md#upgradeguardcertificateexpiring

# Each case lists every alert that fires, so a case also fails if an unexpected alert fires.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy guard with one replica down
    interval: 1m
    input_series:
      - &up {series: 'up{namespace="upgrade-guard", job="upgrade-guard", pod="a"}', values: 1x200}
      - {series: 'up{namespace="upgrade-guard", job="upgrade-guard", pod="b"}', values: 0x200}
      - {series: 'upgrade_guard_view_stale{namespace="upgrade-guard"}', values: 0x200}
      - {series: 'upgrade_guard_unpooled_nodes{namespace="upgrade-guard"}', values: 0x200}
      - {series: 'upgrade_guard_overrides_total{namespace="upgrade-guard"}', values: 0x200}
      - {series: 'upgrade_guard_certificate_expiry_timestamp_seconds{namespace="upgrade-guard"}', values: 2678400x200}
      - {series: 'upgrade_guard_standing_verdict{namespace="upgrade-guard", occasion="NextMinor", verdict="warn"}', values: 1x200}
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="NextMinor", rule="paused-pool", blocks="false"}', values: 1x200}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, rule) (ALERTS{alertstate="firing"})', eval_time: 2h}

  - name: nodes drift out of their pool
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_unpooled_nodes{namespace="upgrade-guard", pod="a"}', values: 2x200}
      - {series: 'upgrade_guard_unpooled_nodes{namespace="upgrade-guard", pod="b"}', values: 2x200}
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="NextMinor", rule="unpooled-nodes", blocks="true"}', values: 1x200}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="UpgradeGuardUnpooledNodes"}', value: 1}
          - {labels: '{alertname="UpgradeGuardNextMinorBlocked", rule="unpooled-nodes"}', value: 1}
      # This label makes oc adm upgrade recommend fail for every target, so only a problem that also affects patch updates may
      # have it.
      - expr: count by (alertname) (ALERTS{openShiftUpdatePrecheck="true"})
        eval_time: 61m
        exp_samples: [{labels: '{alertname="UpgradeGuardUnpooledNodes"}', value: 1}]

  - name: the guard may not list pods for an hour, and another rule lacks data briefly
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_standing_not_checked{namespace="upgrade-guard", pod="a", occasion="NextMinor", rule="blocked-drain"}', values: 1x60 stale}
      - {series: 'upgrade_guard_standing_not_checked{namespace="upgrade-guard", pod="b", occasion="NextMinor", rule="blocked-drain"}', values: 1x60 stale}
      - {series: 'upgrade_guard_standing_not_checked{namespace="upgrade-guard", pod="a", occasion="NextMinor", rule="stalled-pool"}', values: _x20 1x15 stale}
      - {series: 'upgrade_guard_standing_not_checked{namespace="upgrade-guard", pod="a", occasion="NewestPatch", rule="downgrade"}', values: 1x200}
      - {series: 'upgrade_guard_standing_skipped{namespace="upgrade-guard", pod="a", occasion="NextMinor", rule="paused-pool"}', values: 1x200}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="UpgradeGuardNextMinorNotChecked", rule="blocked-drain"}', value: 1}]}
      - {expr: *firing, eval_time: 70m}

  - name: an update is in progress
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="NextMinor", rule="unfinished-update", blocks="true"}', values: 1x200}
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="NextMinor", rule="minor-skip", blocks="true"}', values: 1x200}
    promql_expr_test:
      - {expr: *firing, eval_time: 2h}

  - name: the master pool is paused for an hour during an update
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_standing_verdict{namespace="upgrade-guard", occasion="UpdateInProgress", verdict="warn"}', values: 1x200}
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="UpdateInProgress", rule="stalled-pool", blocks="false"}', values: 1x60 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="UpgradeGuardUpdateStalled", rule="stalled-pool"}', value: 1}]}
      - {expr: *firing, eval_time: 70m}

  - name: an update is stuck for a while, and then waits for paused pools
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_update_state{namespace="upgrade-guard", state="stuck"}', values: 0x9 1x39 0x60}
      - {series: 'upgrade_guard_update_state{namespace="upgrade-guard", state="paused"}', values: 0x49 1x60}
      - {series: 'upgrade_guard_standing_findings{namespace="upgrade-guard", occasion="UpdateInProgress", rule="blocked-drain"}', values: 1x110}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m}
      - {expr: *firing, eval_time: 45m, exp_samples: [{labels: '{alertname="UpgradeGuardUpdateStuck"}', value: 1}]}
      - {expr: *firing, eval_time: 100m}

  - name: a request waits, and its verdict changes meanwhile
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_standing_verdict{namespace="upgrade-guard", occasion="StoredRequest", verdict="allow"}', values: 1x14 stale}
      - {series: 'upgrade_guard_standing_verdict{namespace="upgrade-guard", occasion="StoredRequest", verdict="deny"}', values: _x15 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="UpgradeGuardRequestNotAccepted"}', value: 1}]}

  - name: an override, and the update then drains the pod
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_overrides_total{namespace="upgrade-guard"}', values: 0x70 1x5 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 70m}
      - {expr: *firing, eval_time: 100m, exp_samples: &override [{labels: '{alertname="UpgradeGuardOverrideUsed"}', value: 1}]}
      - {expr: *firing, eval_time: 140m}

  - name: an override before the first scrape
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_overrides_total{namespace="upgrade-guard"}', values: 1x200}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: *override}
      - {expr: *firing, eval_time: 70m}

  - name: the guard fails its scrapes, and then has no pods
    interval: 1m
    input_series:
      - {series: 'up{namespace="upgrade-guard", job="upgrade-guard"}', values: 1x4 0x20 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m}
      - {expr: *firing, eval_time: 15m, exp_samples: &down [{labels: '{alertname="UpgradeGuardDown"}', value: 1}]}
      - {expr: *firing, eval_time: 1h, exp_samples: *down}

  - name: the webhook configuration is deleted
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_condition{namespace="upgrade-guard", type="Guarding", status="True"}', values: 1x19 stale}
      - {series: 'upgrade_guard_condition{namespace="upgrade-guard", type="Guarding", status="False"}', values: _x20 1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="UpgradeGuardNotGuarding"}', value: 1}]}

  - name: one replica cannot read the cluster and has an old certificate
    interval: 1m
    input_series:
      - *up
      - {series: 'upgrade_guard_view_stale{namespace="upgrade-guard", pod="a"}', values: 0x200}
      - {series: 'upgrade_guard_view_stale{namespace="upgrade-guard", pod="b"}', values: 1x200}
      - {series: 'upgrade_guard_certificate_expiry_timestamp_seconds{namespace="upgrade-guard", pod="a"}', values: 60000000x200}
      - {series: 'upgrade_guard_certificate_expiry_timestamp_seconds{namespace="upgrade-guard", pod="b"}', values: 2505600x200}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m}
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="UpgradeGuardViewStale"}', value: 1}
          - {labels: '{alertname="UpgradeGuardCertificateExpiring"}', value: 1}

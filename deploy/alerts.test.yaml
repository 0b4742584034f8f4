# Run by scripts/test, with promtool test rules.
rule_files: [chart/files/alerts.yaml]
evaluation_interval: 30s
tests:
  - name: every alert fires on its own fault, and clears with it
    interval: 1m
    input_series:
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="ResourceLost", diagnosis="displaced"}', values: 1x15 stale}
      - {series: 'holdfast_resource_fault{node="n", resource="x/b", reason="DevicesMissing"}', values: 1x15 stale}
      - {series: 'holdfast_resource_fault{node="n", resource="x/c", reason="ResourceContested"}', values: 1x15 stale}
      - {series: 'holdfast_resource_fault{node="n", resource="x/d", reason="NodeStatusStale"}', values: 1x15 stale}
      - {series: 'holdfast_resource_fault{node="n", resource="x/e", reason="AllocateFailing"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="PluginDown", diagnosis="plugin_crashing"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="PluginDegraded", diagnosis="scan_stalled"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="RolloutStalled", diagnosis="handover_stalled"}', values: 1x15 stale}
      - {series: 'holdfast_api_server_up{node="n"}', values: 0x15 1x30}
      - {series: 'holdfast_plugin_up{node="n"}', values: 0x15 1x30}
      - {series: 'holdfast_config_errors{node="n", file="a.json"}', values: 2x15 0x30}
      - {series: 'holdfast_allocation_errors_total{node="n", resource="x/a"}', values: 0x9 1x35}
      - {series: 'holdfast_restart_budget_remaining{node="n"}', values: 3 0x14 1x30}
      - {series: 'holdfast_resource_reconnected{node="n", resource="x/a"}', values: 1x15 0x30}
      - {series: 'up{job="holdfast", node="n"}', values: 0x15 1x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="HoldfastResourceLost"}', value: 1}
          - {labels: '{alertname="HoldfastDevicesMissing"}', value: 1}
          - {labels: '{alertname="HoldfastResourceContested"}', value: 1}
          - {labels: '{alertname="HoldfastNodeStatusStale"}', value: 1}
          - {labels: '{alertname="HoldfastPluginDown"}', value: 1}
          - {labels: '{alertname="HoldfastPluginUnavailable"}', value: 1}
          - {labels: '{alertname="HoldfastAllocateWouldFail"}', value: 1}
          - {labels: '{alertname="HoldfastPluginDegraded"}', value: 1}
          - {labels: '{alertname="HoldfastRolloutStalled"}', value: 1}
          - {labels: '{alertname="HoldfastApiServerUnreachable"}', value: 1}
          - {labels: '{alertname="HoldfastConfigRejected"}', value: 1}
          - {labels: '{alertname="HoldfastAllocationsFailing"}', value: 1}
          - {labels: '{alertname="HoldfastRestartBudgetSpent"}', value: 1}
          - {labels: '{alertname="HoldfastPluginNeedsRestart"}', value: 1}
          - {labels: '{alertname="HoldfastWatchdogDown"}', value: 1}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
    alert_rule_test:
      - alertname: HoldfastResourceLost
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, node: "n", resource: x/a, reason: ResourceLost, diagnosis: displaced}
            exp_annotations: {summary: "x/a is lost on n (displaced), and repairs have not brought it back."}

  - name: a quick repair, a paused node, and a budget that was set to 0, page nobody
    interval: 15s
    input_series:
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="ResourceLost"}', values: 1 stale}
      - {series: 'holdfast_plugin_up{node="n"}', values: 0 1x20}
      - {series: 'holdfast_plugin_up{node="paused"}', values: 0x20}
      - {series: 'holdfast_paused{node="paused"}', values: 1x20}
      - {series: 'holdfast_restart_budget_remaining{node="n"}', values: 0x20}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[5m])', eval_time: 4m, exp_samples: []}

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
      - {series: 'holdfast_node_fault{node="n", reason="ResourceWithdrawn", diagnosis="withdrawn_in_use"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="DeviceHeldTwice", diagnosis="held_twice"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="StaleAllocation", diagnosis="stale_allocation"}', values: 1x15 stale}
      - {series: 'holdfast_node_fault{node="n", reason="RolloutStalled", diagnosis="handover_stalled"}', values: 1x15 stale}
      - {series: 'holdfast_api_server_up{node="n"}', values: 0x15 1x30}
      - {series: 'holdfast_plugin_up{node="n"}', values: 0x15 1x30}
      - {series: 'holdfast_config_errors{node="n", file="a.json"}', values: 2x15 0x30}
      - {series: 'holdfast_allocation_errors_total{node="n", resource="x/a"}', values: 0x9 1x35}
      - {series: 'holdfast_restart_budget_remaining{node="n"}', values: 3 0x14 1x30}
      - {series: 'holdfast_resource_reconnected{node="n", resource="x/a"}', values: 1x15 0x30}
      - {series: 'up{job="holdfast", node="n"}', values: 0x15 1x30}
      - {series: 'holdfast_fault_info{node="n", resource="x/a", diagnosis="displaced", cause="the kubelet does not list it"}', values: 1x15 stale}
      - {series: 'holdfast_fault_info{node="n", file="a.json", cause="a.json:1:2: a typo"}', values: 1x15 stale}
      - {series: 'holdfast_resource_devices{node="n", resource="x/a", view="expected"}', values: 1000000x45}
      - {series: 'holdfast_resource_devices{node="n", resource="x/a", view="kubelet"}', values: 0x45}
      - {series: 'holdfast_resource_devices{node="n", resource="x/b", view="expected"}', values: 8x45}
      - {series: 'holdfast_resource_devices{node="other", resource="x/a", view="kubelet"}', values: 5x45}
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
          - {labels: '{alertname="HoldfastResourceWithdrawn"}', value: 1}
          - {labels: '{alertname="HoldfastDeviceHeldTwice"}', value: 1}
          - {labels: '{alertname="HoldfastStaleAllocation"}', value: 1}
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
            exp_annotations:
              summary: "x/a is lost on n (displaced)."
              description: "Cause: the kubelet does not list it. Devices: expected 1000000, kubelet 0"
              runbook_url: docs/alerts.md#holdfastresourcelost
      - alertname: HoldfastConfigRejected
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, node: "n", file: a.json}
            exp_annotations:
              summary: "a.json has errors on n."
              description: "Cause: a.json:1:2: a typo. Devices: expected 1000008, kubelet 0"
              runbook_url: docs/alerts.md#holdfastconfigrejected

  - name: a fault is critical once no device is left
    interval: 1m
    input_series:
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="DevicesMissing"}', values: 1x30}
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="ResourceContested"}', values: 1x30}
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="NodeStatusStale"}', values: 1x30}
      - {series: 'holdfast_resource_devices{node="n", resource="x/a", view="node"}', values: 3x14 0x15}
      - {series: 'holdfast_resource_devices{node="n", resource="x/b", view="node"}', values: 0x30}
      - {series: 'up{job="holdfast", node="n"}', values: 1x30}
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{severity="warning"}', value: 3}]
      - expr: count by (severity) (ALERTS{alertstate="firing"})
        eval_time: 17m
        exp_samples: [{labels: '{severity="critical"}', value: 3}]

  - name: a missing pod, a forgotten pause and refused pods; a deleted Node and a replaced pod are no fault
    interval: 1m
    input_series:
      - {series: 'up{job="holdfast", node="lost"}', values: 1x5 stale}
      - {series: 'up{job="holdfast", node="deleted"}', values: 1x5 stale}
      - {series: 'up{job="holdfast", node="n", pod="old"}', values: 1x5 stale}
      - {series: 'up{job="holdfast", node="n", pod="new"}', values: _x7 1x120}
      - {series: 'kube_node_info{node="lost"}', values: 1x120}
      - {series: 'kube_node_info{node="n"}', values: 1x120}
      - {series: 'kube_node_info{node="deleted"}', values: 1x5 stale}
      - {series: 'holdfast_paused{node="n"}', values: 1x120}
      - {series: 'kube_daemonset_status_number_unavailable{daemonset="holdfast"}', values: 1x120}
      - {series: 'kube_daemonset_status_number_unavailable{daemonset="other"}', values: 1x120}
      - {series: 'kube_pod_status_reason{namespace="long-ago", pod="a", reason="UnexpectedAdmissionError"}', values: 1x120}
      - {series: 'kube_pod_status_reason{namespace="ml", pod="a", reason="UnexpectedAdmissionError"}', values: 0x80 1x40}
      - {series: 'kube_pod_status_reason{namespace="web", pod="a", reason="Evicted"}', values: 0x80 1x40}
    promql_expr_test:
      - expr: count by (alertname, node, namespace, daemonset) (ALERTS)
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="HoldfastPodMissing", node="lost"}', value: 1}
          - {labels: '{alertname="HoldfastPaused", node="n"}', value: 1}
          - {labels: '{alertname="HoldfastPodsUnavailable", daemonset="holdfast"}', value: 1}
          - {labels: '{alertname="HoldfastPodsRefused", namespace="ml"}', value: 1}

  - name: without kube-state-metrics, and with no pod left
    interval: 1m
    input_series:
      - {series: 'up{job="holdfast", node="lost"}', values: 1x5 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="HoldfastPodMissing"}', value: 1}
          - {labels: '{alertname="HoldfastNotScraped"}', value: 1}

  - name: a quick repair, a paused node, and a budget that was set to 0, page nobody
    interval: 15s
    input_series:
      - {series: 'holdfast_resource_fault{node="n", resource="x/a", reason="ResourceLost"}', values: 1 stale}
      - {series: 'holdfast_plugin_up{node="n"}', values: 0 1x20}
      - {series: 'holdfast_plugin_up{node="paused"}', values: 0x20}
      - {series: 'holdfast_paused{node="paused"}', values: 1x60}
      - {series: 'holdfast_api_server_up{node="paused"}', values: 0x60}
      - {series: 'holdfast_config_errors{node="paused", file="a"}', values: 1x60}
      - {series: 'holdfast_allocation_errors_total{node="paused", resource="x/a"}', values: 0+1x60}
      - {series: 'holdfast_resource_reconnected{node="paused", resource="x/a"}', values: 1x60}
      - {series: 'holdfast_restart_budget_remaining{node="paused"}', values: 3 0x59}
      - {series: 'holdfast_restart_budget_remaining{node="n"}', values: 0x20}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[15m])', eval_time: 14m, exp_samples: []}

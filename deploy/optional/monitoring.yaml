# Generated from deploy/chart by scripts/manifests.
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: holdfast
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast
      app.kubernetes.io/instance: holdfast
  podMetricsEndpoints:
    - port: http
      interval: 30s
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: holdfast
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
spec:
  groups:
    - name: holdfast
      rules:
        - alert: HoldfastResourceLost
          expr: holdfast_resource_fault{reason="ResourceLost"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.resource }} is lost on {{ $labels.node }} ({{ $labels.diagnosis }}), and repairs have not brought it back."
        - alert: HoldfastPluginDown
          expr: holdfast_plugin_up == 0 unless holdfast_paused == 1
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "The device plugin on {{ $labels.node }} does not answer, so device pods cannot start there."
        - alert: HoldfastPluginUnavailable
          expr: holdfast_node_fault{reason=~"PluginDown|ResourceLost"} == 1 or holdfast_resource_fault{reason="PluginDown"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "The device plugin on {{ $labels.node }} is not serving steadily ({{ $labels.diagnosis }})."
        - alert: HoldfastAllocateWouldFail
          expr: holdfast_resource_fault{reason="AllocateFailing"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.resource }} is listed on {{ $labels.node }}, and pods that ask for it fail."
        - alert: HoldfastPluginDegraded
          expr: holdfast_node_fault{reason="PluginDegraded"} == 1
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "The counts on {{ $labels.node }} cannot be trusted to last ({{ $labels.diagnosis }})."
        - alert: HoldfastRolloutStalled
          expr: holdfast_node_fault{reason="RolloutStalled"} == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Two Holdfast pods on {{ $labels.node }} have not finished their handover."
        - alert: HoldfastApiServerUnreachable
          expr: holdfast_api_server_up == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} cannot see its Node, so its events and its condition are held up."
        - alert: HoldfastDevicesMissing
          expr: holdfast_resource_fault{reason="DevicesMissing"} == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.resource }} on {{ $labels.node }} does not have the expected devices."
        - alert: HoldfastResourceContested
          expr: holdfast_resource_fault{reason="ResourceContested"} == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Another plugin on {{ $labels.node }} also serves {{ $labels.resource }}."
        - alert: HoldfastNodeStatusStale
          expr: holdfast_resource_fault{reason="NodeStatusStale"} == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The Node {{ $labels.node }} does not show the {{ $labels.resource }} that its kubelet has."
        - alert: HoldfastConfigRejected
          expr: holdfast_config_errors > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.file }} has errors on {{ $labels.node }}."
        - alert: HoldfastAllocationsFailing
          expr: increase(holdfast_allocation_errors_total[10m]) > 0
          labels: {severity: warning}
          annotations:
            summary: "Pods that ask for {{ $labels.resource }} have failed on {{ $labels.node }}."
        - alert: HoldfastPluginNeedsRestart
          expr: holdfast_resource_reconnected == 1
          for: 10m
          labels: {severity: info}
          annotations:
            summary: "The plugin of {{ $labels.resource }} on {{ $labels.node }} was reconnected and may miss a health change. Restart it when convenient."
        - alert: HoldfastRestartBudgetSpent
          expr: holdfast_restart_budget_remaining == 0 and max_over_time(holdfast_restart_budget_remaining[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} has used up its restarts for this hour."
        - alert: HoldfastWatchdogDown
          expr: up{job="holdfast"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} cannot be scraped, so a loss there would go unnoticed."

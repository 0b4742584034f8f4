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
  # docs/alerts.md has a section for each. A name that appears twice is critical when no device is left.
  groups:
    - name: holdfast
      rules:
        - alert: HoldfastResourceLost
          expr: holdfast_resource_fault{reason="ResourceLost"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.resource }} is lost on {{ $labels.node }} ({{ $labels.diagnosis }})."
            description: &counts >-
              {{ range printf "group by (cause) (holdfast_fault_info{node=%q, instance=%q, resource=%q, file=%q, diagnosis=%q})"
              $labels.node $labels.instance $labels.resource $labels.file $labels.diagnosis | query }}Cause: {{ .Labels.cause }}. {{ end }}
              {{- range $i, $count := printf "sum by (view) (holdfast_resource_devices{node=%q, instance=%q, resource=~%q})"
              $labels.node $labels.instance (or $labels.resource ".+") | query | sortByLabel "view" }}
              {{- if $i }}, {{ else }}Devices: {{ end }}{{ .Labels.view }} {{ printf "%.0f" .Value }}{{ end }}
            runbook_url: docs/alerts.md#holdfastresourcelost
        - alert: HoldfastPluginDown
          expr: holdfast_plugin_up == 0 unless holdfast_paused == 1
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "The device plugin on {{ $labels.node }} does not answer, so device pods cannot start there."
            description: *counts
            runbook_url: docs/alerts.md#holdfastplugindown
        - alert: HoldfastPluginUnavailable
          expr: holdfast_node_fault{reason=~"PluginDown|ResourceLost"} == 1 or holdfast_resource_fault{reason="PluginDown"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "The device plugin on {{ $labels.node }} is not serving steadily ({{ $labels.diagnosis }})."
            description: *counts
            runbook_url: docs/alerts.md#holdfastpluginunavailable
        - alert: HoldfastAllocateWouldFail
          expr: holdfast_resource_fault{reason="AllocateFailing"} == 1
          for: 30s
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.resource }} is listed on {{ $labels.node }}, and pods that ask for it fail."
            description: *counts
            runbook_url: docs/alerts.md#holdfastallocatewouldfail
        - alert: HoldfastDeviceHeldTwice
          expr: holdfast_node_fault{reason="DeviceHeldTwice"} == 1
          labels: {severity: critical}
          annotations:
            summary: "Two pods on {{ $labels.node }} hold the same device. The Node's DeviceHeldTwice event names them."
            description: *counts
            runbook_url: docs/alerts.md#holdfastdeviceheldtwice
        - alert: HoldfastStaleAllocation
          expr: holdfast_node_fault{reason="StaleAllocation"} == 1
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "Containers on {{ $labels.node }} are blocked from starting again, because their devices have changed. The Node's StaleAllocation event names the pods."
            description: *counts
            runbook_url: docs/alerts.md#holdfaststaleallocation
        - alert: HoldfastPluginDegraded
          expr: holdfast_node_fault{reason=~"PluginDegraded|BootIncomplete"} == 1
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "A safeguard of Holdfast on {{ $labels.node }} does not work ({{ $labels.diagnosis }})."
            description: *counts
            runbook_url: docs/alerts.md#holdfastplugindegraded
        - alert: HoldfastResourceWithdrawn
          expr: holdfast_node_fault{reason="ResourceWithdrawn"} == 1
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "Pods on {{ $labels.node }} hold a resource that is no longer served there."
            description: *counts
            runbook_url: docs/alerts.md#holdfastresourcewithdrawn
        - alert: HoldfastRolloutStalled
          expr: holdfast_node_fault{reason="RolloutStalled"} == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Two Holdfast pods on {{ $labels.node }} have not finished their handover."
            description: *counts
            runbook_url: docs/alerts.md#holdfastrolloutstalled
        - alert: HoldfastApiServerUnreachable
          expr: holdfast_api_server_up == 0 unless on (node, instance) holdfast_paused == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} cannot see its Node, so its events and its condition are held up."
            description: *counts
            runbook_url: docs/alerts.md#holdfastapiserverunreachable
        - alert: HoldfastDevicesMissing
          expr: holdfast_resource_fault{reason="DevicesMissing"} == 1 unless on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.resource }} on {{ $labels.node }} does not have the expected devices or links."
            description: *counts
            runbook_url: docs/alerts.md#holdfastdevicesmissing
        - alert: HoldfastDevicesMissing
          expr: holdfast_resource_fault{reason="DevicesMissing"} == 1 and on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.resource }} on {{ $labels.node }} does not have the expected devices, and no device is left."
            description: *counts
            runbook_url: docs/alerts.md#holdfastdevicesmissing
        - alert: HoldfastResourceContested
          expr: holdfast_resource_fault{reason="ResourceContested"} == 1 unless on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Another plugin on {{ $labels.node }} also serves {{ $labels.resource }}."
            description: *counts
            runbook_url: docs/alerts.md#holdfastresourcecontested
        - alert: HoldfastResourceContested
          expr: holdfast_resource_fault{reason="ResourceContested"} == 1 and on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "Another plugin on {{ $labels.node }} also serves {{ $labels.resource }}, and no device is left."
            description: *counts
            runbook_url: docs/alerts.md#holdfastresourcecontested
        - alert: HoldfastNodeStatusStale
          expr: holdfast_resource_fault{reason="NodeStatusStale"} == 1 unless on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The Node {{ $labels.node }} does not show the {{ $labels.resource }} that its kubelet has."
            description: *counts
            runbook_url: docs/alerts.md#holdfastnodestatusstale
        - alert: HoldfastNodeStatusStale
          expr: holdfast_resource_fault{reason="NodeStatusStale"} == 1 and on (node, instance, resource) holdfast_resource_devices{view!="expected"} == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "The Node {{ $labels.node }} does not show the {{ $labels.resource }} that its kubelet has, and no device is left."
            description: *counts
            runbook_url: docs/alerts.md#holdfastnodestatusstale
        - alert: HoldfastConfigRejected
          expr: holdfast_config_errors > 0 unless on (node, instance) holdfast_paused == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.file }} has errors on {{ $labels.node }}."
            description: *counts
            runbook_url: docs/alerts.md#holdfastconfigrejected
        - alert: HoldfastAllocationsFailing
          expr: increase(holdfast_allocation_errors_total[10m]) > 0 unless on (node, instance) holdfast_paused == 1
          labels: {severity: warning}
          annotations:
            summary: "Pods that ask for {{ $labels.resource }} have failed on {{ $labels.node }}."
            description: *counts
            runbook_url: docs/alerts.md#holdfastallocationsfailing
        - alert: HoldfastPluginNeedsRestart
          expr: holdfast_resource_reconnected == 1 unless on (node, instance) holdfast_paused == 1
          for: 10m
          labels: {severity: info}
          annotations:
            summary: "The plugin of {{ $labels.resource }} on {{ $labels.node }} was reconnected and may miss a health change. Restart it when convenient."
            description: *counts
            runbook_url: docs/alerts.md#holdfastpluginneedsrestart
        - alert: HoldfastRestartBudgetSpent
          expr: holdfast_restart_budget_remaining == 0 and max_over_time(holdfast_restart_budget_remaining[1h]) > 0 unless on (node, instance) holdfast_paused == 1
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} has used up its restarts for this hour."
            description: *counts
            runbook_url: docs/alerts.md#holdfastrestartbudgetspent
        - alert: HoldfastWatchdogDown
          expr: up{job="holdfast"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} cannot be scraped, so a loss there would go unnoticed."
            runbook_url: docs/alerts.md#holdfastwatchdogdown
        - alert: HoldfastPaused
          expr: holdfast_paused == 1
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "The watchdog on {{ $labels.node }} has been paused for over an hour, and repairs nothing."
            description: *counts
            runbook_url: docs/alerts.md#holdfastpaused
        # Without kube-state-metrics a deleted Node looks the same, so the alert then ends sooner.
        - alert: HoldfastPodMissing
          expr: |
            (
              group by (node) (count_over_time(up{job="holdfast"}[1d])) and on (node) kube_node_info
              or group by (node) (count_over_time(up{job="holdfast"}[1h])) unless on () kube_node_info
            ) unless on (node) up{job="holdfast"}
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.node }} had a Holdfast pod, and has none now."
            runbook_url: docs/alerts.md#holdfastpodmissing
        - alert: HoldfastPodsUnavailable
          expr: kube_daemonset_status_number_unavailable{namespace="kube-system", daemonset="holdfast"} > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.daemonset }} has no available pod on {{ $value }} of its nodes."
            runbook_url: docs/alerts.md#holdfastpodsunavailable
        - alert: HoldfastNotScraped
          expr: absent(up{job="holdfast"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Prometheus finds no Holdfast pod, so no other Holdfast alert can fire."
            runbook_url: docs/alerts.md#holdfastnotscraped
        - alert: HoldfastPodsRefused
          expr: |
            count by (namespace) (
              kube_pod_status_reason{reason="UnexpectedAdmissionError"} == 1
              unless on (namespace, pod, uid) kube_pod_status_reason{reason="UnexpectedAdmissionError"} offset 1h == 1
            )
          labels: {severity: warning}
          annotations:
            summary: "Kubelets have refused {{ $value }} of the pods in {{ $labels.namespace }} within the hour, as they do when devices are gone."
            runbook_url: docs/alerts.md#holdfastpodsrefused

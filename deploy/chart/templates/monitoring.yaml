{{- define "holdfast.monitoringMetadata" -}}
name: {{ include "holdfast.name" . | toYaml }}
namespace: {{ toYaml .Release.Namespace }}
labels:
  {{- include "holdfast.labelsWith" (list . .Values.monitoring.labels) | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "holdfast.monitoringMetadata" . | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "holdfast.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.monitoring.podMonitor.interval }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
{{- if .Values.monitoring.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "holdfast.monitoringMetadata" . | nindent 2 }}
spec:
  {{- $manual := .Values.monitoring.rules.manualUrl | default "docs" | trimSuffix "/" }}
  {{- $daemonSet := printf "namespace=%q, daemonset=%q" .Release.Namespace (include "holdfast.name" .) }}
  {{- .Files.Get "files/alerts.yaml" | replace "runbook_url: docs" (print "runbook_url: " $manual) | replace `daemonset=~".*holdfast.*"` $daemonSet | nindent 2 }}
{{- end }}
{{- $dashboard := .Values.monitoring.dashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "holdfast.name" . }}-dashboard
  namespace: {{ toYaml .Release.Namespace }}
  labels:
    {{- include "holdfast.labelsWith" (list . ($dashboard.labels | default (dict "grafana_dashboard" "1"))) | nindent 4 }}
data:
  holdfast.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}

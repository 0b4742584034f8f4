{{/* The metadata of a hook's object. Takes root, name and annotations. */}}
{{- define "holdfast.hookMetadata" -}}
name: {{ .name }}
namespace: {{ toYaml .root.Release.Namespace }}
annotations:
  {{- toYaml .annotations | nindent 2 }}
{{- /* Not the DaemonSet's own labels, or its controller would adopt the pod. */}}
{{- with mergeOverwrite dict (.root.Values.commonLabels | default dict) (.root.Values.podLabels | default dict) }}
labels: {{ toJson . }}
{{- end }}
{{- end }}

{{/* A hook's own account. Takes the same, and rule. */}}
{{- define "holdfast.hookAccount" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "holdfast.hookMetadata" . | nindent 2 }}
{{- include "holdfast.grant" (dict "root" .root "kind" "Role" "name" .name "namespace" .root.Release.Namespace "account" .name "annotations" .annotations "rule" .rule) }}
{{- end }}

{{/* The spec of a pod that runs a command of holdfast-watchdog on the DaemonSet. Takes root, name and command. */}}
{{- define "holdfast.hookPod" -}}
{{- $name := .name }}
{{- $command := .command }}
{{- with .root -}}
serviceAccountName: {{ $name }}
restartPolicy: Never
hostNetwork: {{ .Values.hostNetwork }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations:
  {{- $down := list "node.kubernetes.io/not-ready" "node.kubernetes.io/unreachable" }}
  {{- range .Values.tolerations }}
  {{- if .key }}
  {{- if not (has .key $down) }}
  - {{ toJson . }}
  {{- end }}
  {{- else if ne (.effect | default "") "NoExecute" }}
  {{- /* A toleration cannot leave out a key, but a node that is down also has a NoExecute taint. */}}
  - {{ merge (dict "effect" (.effect | default "NoSchedule")) . | toJson }}
  {{- end }}
  {{- end }}
  # These match no taint. Without them the API server adds tolerations that do.
  {{- range $down }}
  - {key: {{ . }}, operator: Equal, value: never, effect: NoExecute}
  {{- end }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
containers:
  - name: {{ $command }}
    {{- include "holdfast.image" . | nindent 4 }}
    command: [holdfast-watchdog, {{ $command }}, {{ .Release.Namespace }}/{{ include "holdfast.name" . }}]
    resources: {{ toJson .Values.watchdog.resources }}
    {{- include "holdfast.securityContext" list | nindent 4 }}
{{- end }}
{{- end }}

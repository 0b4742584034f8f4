{{- /* Each watchdog removes its condition as it stops, so the pods must go before their RBAC does. */}}
{{- /*
Applied without Helm, the Job would run at once and delete the DaemonSet, so `helm template` must not print it.
Helm knows kinds only from a cluster's discovery, which unlike `lookup` needs no permission.
*/}}
{{- if and .Values.nodeCondition.enabled (.Capabilities.APIVersions.Has "apps/v1/DaemonSet") }}
{{- $name := print (include "holdfast.name" .) "-uninstall" }}
{{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{ include "holdfast.hookAccount" (dict "root" . "name" $name "annotations" $hook
  "rule" (printf "{apiGroups: [apps], resources: [daemonsets], resourceNames: [%q], verbs: [get, delete]}" (include "holdfast.name" .))) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "holdfast.hookMetadata" (dict "root" . "name" $name "annotations" (merge (dict "helm.sh/hook-weight" "1") $hook)) | nindent 2 }}
spec:
  backoffLimit: 2
  # Within Helm's default timeout of five minutes.
  activeDeadlineSeconds: 240
  template:
    {{- with mergeOverwrite dict (.Values.commonLabels | default dict) (.Values.podLabels | default dict) }}
    metadata:
      labels: {{ toJson . }}
    {{- end }}
    spec:
      {{- include "holdfast.hookPod" (dict "root" . "name" $name "command" "remove") | nindent 6 }}
{{- end }}

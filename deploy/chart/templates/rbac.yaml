{{- $name := include "holdfast.globalName" . }}
{{- $account := .Values.serviceAccount | default dict }}
{{- if ne (toString $account.create) "false" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "holdfast.serviceAccount" . | toYaml }}
  namespace: {{ toYaml .Release.Namespace }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
  {{- with $account.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- else if not $account.name }}
{{- fail "serviceAccount.create is false, so give the name of yours in serviceAccount.name." }}
{{- end }}
{{- include "holdfast.grant" (dict "root" . "kind" "ClusterRole" "name" $name
  "rule" `{apiGroups: [""], resources: [nodes], verbs: [list, watch]}`) }}
{{- include "holdfast.grant" (dict "root" . "kind" "Role" "name" (print $name "-events") "namespace" "default"
  "rule" `{apiGroups: [""], resources: [events], verbs: [create, patch]}`) }}

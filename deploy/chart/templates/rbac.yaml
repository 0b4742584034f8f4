{{- $name := include "holdfast.globalName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
{{- include "holdfast.grant" (dict "root" . "kind" "ClusterRole" "name" $name
  "rule" `{apiGroups: [""], resources: [nodes], verbs: [list, watch]}`) }}
{{- include "holdfast.grant" (dict "root" . "kind" "Role" "name" (print $name "-events") "namespace" "default"
  "rule" `{apiGroups: [""], resources: [events], verbs: [create, patch]}`) }}

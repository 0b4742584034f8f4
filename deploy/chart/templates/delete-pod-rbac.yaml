{{- $namespaces := list .Values.watchdog.deletePod.namespace }}
{{- range .Values.watchdog.deletePods }}
{{- $namespaces = append $namespaces .namespace }}
{{- end }}
{{- range $namespaces | compact | uniq }}
{{- include "holdfast.grant" (dict "root" $ "kind" "Role" "name" (print (include "holdfast.globalName" $) "-delete-pod") "namespace" .
  "rule" `{apiGroups: [""], resources: [pods], verbs: [list, delete]}`) }}
{{- end }}

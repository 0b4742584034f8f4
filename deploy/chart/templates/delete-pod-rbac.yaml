{{- with .Values.watchdog.deletePod.namespace }}
{{- include "holdfast.grant" (dict "root" $ "kind" "Role" "name" (print (include "holdfast.globalName" $) "-delete-pod") "namespace" .
  "rule" `{apiGroups: [""], resources: [pods], verbs: [list, delete]}`) }}
{{- end }}

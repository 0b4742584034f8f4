{{- if include "holdfast.guardsDra" . }}
{{- include "holdfast.grant" (dict "root" . "kind" "ClusterRole" "name" (print (include "holdfast.globalName" .) "-dra")
  "rule" `{apiGroups: [resource.k8s.io], resources: [resourceslices, deviceclasses], verbs: [list, watch]}`) }}
{{- end }}

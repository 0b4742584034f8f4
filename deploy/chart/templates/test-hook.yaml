{{- /* As with the uninstall hook, `helm template` must not print it: it would be applied with the rest. */}}
{{- if .Capabilities.APIVersions.Has "apps/v1/DaemonSet" }}
{{- $name := print (include "holdfast.name" .) "-test" }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- /* The pod stays, or `helm test --logs` would fail after a test that passed. */}}
{{- $kept := dict "helm.sh/hook-weight" "1" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{ include "holdfast.hookAccount" (dict "root" . "name" $name "annotations" $hook "rule" (join "\n" (list
  (printf "{apiGroups: [apps], resources: [daemonsets], resourceNames: [%q], verbs: [get]}" (include "holdfast.name" .))
  `{apiGroups: [""], resources: [pods], verbs: [list]}`
  `{apiGroups: [""], resources: [pods/proxy], verbs: [get]}`))) }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "holdfast.hookMetadata" (dict "root" . "name" $name "annotations" (merge $kept $hook)) | nindent 2 }}
spec:
  activeDeadlineSeconds: 240
  {{- include "holdfast.hookPod" (dict "root" . "name" $name "command" "verify") | nindent 2 }}
{{- end }}

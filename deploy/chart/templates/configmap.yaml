{{- if and (eq .Values.mode "plugin") (not .Values.config.existingConfigMap) }}
# Put the config files of the plugins that you replace under "data", unchanged.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
{{- with .Values.config.files }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Names go through toYaml, which quotes one such as 123 or true. */}}
{{- define "holdfast.labels" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/instance: {{ toYaml .Release.Name }}
{{- end }}

{{- define "holdfast.metadata" -}}
name: {{ toYaml .Release.Name }}
namespace: {{ toYaml .Release.Namespace }}
labels:
  {{- include "holdfast.labels" . | nindent 2 }}
{{- end }}

{{/* For objects outside the release's namespace, where its name alone could clash. */}}
{{- define "holdfast.globalName" -}}
{{ .Release.Namespace }}-{{ .Release.Name }}
{{- end }}

{{- define "holdfast.image" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Not empty if watchdog.expect names a DRA driver. */}}
{{- define "holdfast.guardsDra" -}}
{{ regexFind "(^|,)\\s*dra:" (join "," .Values.watchdog.expect) }}
{{- end }}

{{/* Takes the capabilities to add. */}}
{{- define "holdfast.securityContext" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    {{- with . }}
    add: {{ toJson . }}
    {{- end }}
{{- end }}

{{- define "holdfast.readOnly" -}}
readOnly: true
{{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
recursiveReadOnly: IfPossible
{{- end }}
{{- end }}

{{/* Takes a map, and leaves out empty values. */}}
{{- define "holdfast.env" -}}
{{- range $name, $value := . }}
{{- if ne (toString $value) "" }}
- name: {{ $name }}
  value: {{ toString $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes root, kind, name, rules, and for a Role its namespace. Optional: account, annotations. */}}
{{- define "holdfast.grant" -}}
{{- range $suffix := list "" "Binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $.kind }}{{ $suffix }}
metadata:
  name: {{ toYaml $.name }}
  {{- with $.namespace }}
  namespace: {{ toYaml . }}
  {{- end }}
  labels:
    {{- include "holdfast.labels" $.root | nindent 4 }}
  {{- with $.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if $suffix }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $.kind }}
  name: {{ toYaml $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | default $.root.Release.Name | toYaml }}
    namespace: {{ toYaml $.root.Release.Namespace }}
{{- else }}
rules:
  - {{ $.rule }}
{{- end }}
{{- end }}
{{- end }}

{{/*
After helm upgrade --reuse-values from an older chart, a newer value is absent, so each has a default here too.
Names go through toYaml, which quotes one such as 123 or true.
*/}}
{{- define "holdfast.name" -}}
{{ .Values.fullnameOverride | default .Release.Name }}
{{- end }}

{{- define "holdfast.serviceAccount" -}}
{{ (.Values.serviceAccount | default dict).name | default (include "holdfast.name" .) }}
{{- end }}

{{- define "holdfast.selectorLabels" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/instance: {{ include "holdfast.name" . | toYaml }}
{{- end }}

{{/* Takes the root and a map of labels that win over commonLabels. */}}
{{- define "holdfast.labelsWith" -}}
{{- $root := first . }}
{{- include "holdfast.selectorLabels" $root }}
{{- with mergeOverwrite dict ($root.Values.commonLabels | default dict) (last . | default dict) }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "holdfast.labels" -}}
{{ include "holdfast.labelsWith" (list . dict) }}
{{- end }}

{{- define "holdfast.metadata" -}}
name: {{ include "holdfast.name" . | toYaml }}
namespace: {{ toYaml .Release.Namespace }}
labels:
  {{- include "holdfast.labels" . | nindent 2 }}
{{- end }}

{{/* For objects outside the release's namespace, where its name alone could clash. */}}
{{- define "holdfast.globalName" -}}
{{ .Release.Namespace }}-{{ include "holdfast.name" . }}
{{- end }}

{{- define "holdfast.image" -}}
{{- $image := .Values.image -}}
{{- if or (contains "://" $image.repository) (and (not $image.digest) (regexMatch ":[^/@]*$" $image.repository)) -}}
{{- fail (printf "image.repository is %q. Write it as registry.example.com/holdfast, without https://, and put a tag in image.tag." $image.repository) -}}
{{- end -}}
image: {{ $image.repository }}{{ with $image.digest }}@{{ . }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Not empty if updateStrategy replaces upgrade.surge and upgrade.atOnce. */}}
{{- define "holdfast.ownStrategy" -}}
{{- with .Values.updateStrategy }}
{{- if or .rollingUpdate (eq (.type | default "") "OnDelete") }}true{{ end }}
{{- end }}
{{- end }}

{{/* Not empty if a new pod starts beside the old one. */}}
{{- define "holdfast.surges" -}}
{{- if include "holdfast.ownStrategy" . }}
{{- $strategy := .Values.updateStrategy }}
{{- if and (ne ($strategy.type | default "") "OnDelete") (regexMatch "^[1-9]" (toString ($strategy.rollingUpdate | default dict).maxSurge)) }}true{{ end }}
{{- else if and (eq .Values.mode "plugin") .Values.upgrade.surge (not .Values.hostNetwork) }}true
{{- end }}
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

{{/* Takes root, kind, name, rule (one on each line), and for a Role its namespace. Optional: account, annotations. */}}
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
    name: {{ $.account | default (include "holdfast.serviceAccount" $.root) | toYaml }}
    namespace: {{ toYaml $.root.Release.Namespace }}
{{- else }}
rules:
  {{- range splitList "\n" $.rule }}
  - {{ . }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Not empty if admission policies confine what the watchdog writes. */}}
{{- define "holdfast.hasAdmissionPolicy" -}}
{{- if and .Values.nodeCondition.admissionPolicy (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}true{{ end }}
{{- end }}

{{/* Not empty if the watchdog writes events on pods. */}}
{{- define "holdfast.tellsPods" -}}
{{- if ne (toString .Values.watchdog.podEvents) "false" }}true{{ end }}
{{- end }}

{{/* Not empty if the watchdog writes the Node's allocatable. By default it does wherever the admission policy confines it. */}}
{{- define "holdfast.syncsAllocatable" -}}
{{- $wanted := toString .Values.watchdog.syncAllocatable }}
{{- $confined := include "holdfast.hasAdmissionPolicy" . }}
{{- if or (eq $wanted "true") (and (ne $wanted "false") $confined (ne .Values.watchdog.mode "observe")) }}true{{ end }}
{{- end }}

{{/* The --use-cdi of an old plugin's arguments needs the mount too, unless the user has given the specs a directory. */}}
{{- define "holdfast.mountsCdi" -}}
{{- $asked := regexMatch "(^| )--?use-cdi(=(?i:1|t|true))?( |$)" (join " " .Values.plugin.args) }}
{{- $hasDirectory := hasKey (.Values.plugin.env | default dict) "HOLDFAST_CDI_DIR" }}
{{- range .Values.extraVolumeMounts }}
{{- $hasDirectory = or $hasDirectory (eq (clean .mountPath) "/var/run/cdi") }}
{{- end }}
{{- if or .Values.cdi.enabled (and $asked (not $hasDirectory)) }}true{{ end }}
{{- end }}

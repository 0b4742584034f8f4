{{- /* Each watchdog removes its condition as it stops, so the pods must go before their RBAC does. */}}
{{- if .Values.nodeCondition.enabled }}
{{- $name := print .Release.Name "-uninstall" }}
{{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
{{- include "holdfast.grant" (dict "root" . "kind" "Role" "name" $name "namespace" .Release.Namespace "account" $name "annotations" $hook
  "rule" (printf "{apiGroups: [apps], resources: [daemonsets], resourceNames: [%s], verbs: [get, delete]}" .Release.Name)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 2
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      hostNetwork: {{ .Values.hostNetwork }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: uninstall
          {{- include "holdfast.image" . | nindent 10 }}
          command: [holdfast-watchdog, remove, {{ .Release.Namespace }}/{{ .Release.Name }}]
          resources: {{ toJson .Values.watchdog.resources }}
          {{- include "holdfast.securityContext" list | nindent 10 }}
{{- end }}

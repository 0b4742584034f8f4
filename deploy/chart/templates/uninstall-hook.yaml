{{- /* Each watchdog removes its condition as it stops, so the pods must go before their RBAC does. */}}
{{- /*
Applied without Helm, the Job would run at once and delete the DaemonSet, so `helm template` must not print it.
Helm knows kinds only from a cluster's discovery, which unlike `lookup` needs no permission.
*/}}
{{- if and .Values.nodeCondition.enabled (.Capabilities.APIVersions.Has "apps/v1/DaemonSet") }}
{{- $name := print .Release.Name "-uninstall" }}
{{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ toYaml .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
{{- include "holdfast.grant" (dict "root" . "kind" "Role" "name" $name "namespace" .Release.Namespace "account" $name "annotations" $hook
  "rule" (printf "{apiGroups: [apps], resources: [daemonsets], resourceNames: [%q], verbs: [get, delete]}" .Release.Name)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ toYaml .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 2
  # Within Helm's default timeout of five minutes.
  activeDeadlineSeconds: 240
  template:
    {{- with .Values.podLabels }}
    metadata:
      labels: {{ toJson . }}
    {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      hostNetwork: {{ .Values.hostNetwork }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations:
        {{- $down := list "node.kubernetes.io/not-ready" "node.kubernetes.io/unreachable" }}
        {{- range .Values.tolerations }}
        {{- if .key }}
        {{- if not (has .key $down) }}
        - {{ toJson . }}
        {{- end }}
        {{- else if ne (.effect | default "") "NoExecute" }}
        {{- /* A toleration cannot leave out a key, but a node that is down also has a NoExecute taint. */}}
        - {{ merge (dict "effect" (.effect | default "NoSchedule")) . | toJson }}
        {{- end }}
        {{- end }}
        # These match no taint. Without them the API server adds tolerations that do.
        {{- range $down }}
        - {key: {{ . }}, operator: Equal, value: never, effect: NoExecute}
        {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: uninstall
          {{- include "holdfast.image" . | nindent 10 }}
          command: [holdfast-watchdog, remove, {{ .Release.Namespace }}/{{ .Release.Name }}]
          resources: {{ toJson .Values.watchdog.resources }}
          {{- include "holdfast.securityContext" list | nindent 10 }}
{{- end }}

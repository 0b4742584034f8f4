{{- if or .Values.nodeCondition.enabled .Values.watchdog.syncAllocatable }}
{{- $name := print (include "holdfast.globalName" .) "-node-condition" }}
{{- if .Values.nodeCondition.admissionPolicy }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "The admission policy for nodeCondition.enabled and watchdog.syncAllocatable needs Kubernetes 1.30. Set nodeCondition.admissionPolicy=false to let every Holdfast pod patch any Node's status." }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: holdfast
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "holdfast.serviceAccount" . }}"
  validations:
    - expression: >-
        request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [object.metadata.name]
      message: a Holdfast pod may change only its own Node
      reason: Forbidden
    # The status subresource would let these through.
    - expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations
      message: a Holdfast pod may not change its Node's labels or annotations
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- include "holdfast.grant" (dict "root" . "kind" "ClusterRole" "name" $name
  "rule" `{apiGroups: [""], resources: [nodes/status], verbs: [patch]}`) }}
{{- end }}

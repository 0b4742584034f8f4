{{- if include "holdfast.tellsPods" . }}
{{- $name := print (include "holdfast.globalName" .) "-pod-events" }}
{{- if include "holdfast.hasAdmissionPolicy" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    # The Node's events go to the core API group, which must not count as the same.
    matchPolicy: Exact
    resourceRules:
      - {apiGroups: [events.k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [events]}
  matchConditions:
    - name: holdfast
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "holdfast.serviceAccount" . }}"
  validations:
    - expression: >-
        object.reason == "DeviceFailed" && object.reportingController == "holdfast" && object.regarding.kind == "Pod"
      message: a Holdfast pod may write only DeviceFailed on a pod
      reason: Forbidden
    # An event has room for 128 characters of the name.
    - expression: >-
        request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]).exists(node,
          object.reportingInstance == (size(node) > 128 ? node.substring(0, 128) : node))
      message: a Holdfast pod may write events only in the name of its own Node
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
  "rule" `{apiGroups: [events.k8s.io], resources: [events], verbs: [create]}`) }}
{{- end }}

{{- if or .Values.nodeCondition.enabled (include "holdfast.syncsAllocatable" .) }}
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
  variables:
    # Each check runs in both directions, so that it covers what is added and what is removed.
    - name: pairs
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
  validations:
    - expression: >-
        request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [object.metadata.name]
      message: a Holdfast pod may change only its own Node
      reason: Forbidden
    # The status subresource would let labels, annotations, owners and finalizers through.
    - expression: >-
        variables.pairs.all(p, p[0].metadata.all(key,
          key in ["managedFields", "resourceVersion"] || (key in p[1].metadata && p[0].metadata[key] == p[1].metadata[key])))
      message: a Holdfast pod may not change its Node's labels or other metadata
      reason: Forbidden
    - expression: >-
        variables.pairs.all(p,
          p[0].status.all(key,
            key in ["allocatable", "conditions"] || (key in p[1].status && p[0].status[key] == p[1].status[key])) &&
          p[0].status.?allocatable.orValue({}).all(name,
            name.contains("/") || p[1].status.?allocatable[?name] == p[0].status.?allocatable[?name]) &&
          p[0].status.?conditions.orValue([]).all(each,
            each.type == "DevicePluginProblem" || each in p[1].status.?conditions.orValue([])))
      message: a Holdfast pod may change only its own condition and the allocatable of extended resources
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

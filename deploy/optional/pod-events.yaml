# Generated from deploy/chart by scripts/manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-system-holdfast-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system-holdfast-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-system-holdfast-pod-events
subjects:
  - kind: ServiceAccount
    name: holdfast
    namespace: kube-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kube-system-holdfast-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
spec:
  failurePolicy: Fail
  matchConstraints:
    # The Node's events go to the core API group, which must not count as the same.
    matchPolicy: Exact
    resourceRules:
      - {apiGroups: [events.k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [events]}
  matchConditions:
    - name: holdfast
      expression: request.userInfo.username == "system:serviceaccount:kube-system:holdfast"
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
  name: kube-system-holdfast-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
spec:
  policyName: kube-system-holdfast-pod-events
  validationActions: [Deny]

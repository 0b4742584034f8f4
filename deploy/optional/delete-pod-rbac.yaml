# Generated from deploy/chart by scripts/manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-system-holdfast-watchdog-delete-pod
  namespace: gpu-operator
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-system-holdfast-watchdog-delete-pod
  namespace: gpu-operator
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-system-holdfast-watchdog-delete-pod
subjects:
  - kind: ServiceAccount
    name: holdfast-watchdog
    namespace: kube-system

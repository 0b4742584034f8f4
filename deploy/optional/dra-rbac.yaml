# Generated from deploy/chart by scripts/manifests.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-system-holdfast-watchdog-dra
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
rules:
  - {apiGroups: [resource.k8s.io], resources: [resourceslices, deviceclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system-holdfast-watchdog-dra
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-system-holdfast-watchdog-dra
subjects:
  - kind: ServiceAccount
    name: holdfast-watchdog
    namespace: kube-system

# Rules for the Node Readiness Controller (kubernetes-sigs/node-readiness-controller), v0.4.0 or later.
# They need the chart's nodeCondition.enabled. Put the label of your device nodes in each nodeSelector.
# See docs/device-failures.md.

# Keeps pods off a new node until its devices have been seen to work. Have the node register with this taint.
apiVersion: readiness.node.x-k8s.io/v1alpha1
kind: NodeReadinessRule
metadata:
  name: holdfast-startup
spec:
  enforcementMode: bootstrap-only
  nodeSelector:
    matchLabels: {example.com/devices: "true"}
  conditions:
    - {type: DevicePluginProblem, requiredStatus: "False"}
  taint: {key: readiness.k8s.io/devices-starting, effect: NoSchedule}
---
# Keeps new pods off a node for as long as any alarm is open. Running pods stay.
apiVersion: readiness.node.x-k8s.io/v1alpha1
kind: NodeReadinessRule
metadata:
  name: holdfast-continuous
spec:
  enforcementMode: continuous
  nodeSelector:
    matchLabels: {example.com/devices: "true"}
  conditions:
    # Holdfast removes the condition when it is uninstalled, and that must not taint every node.
    - {type: DevicePluginProblem, requiredStatus: "False", defaultStatus: "False"}
  taint: {key: readiness.k8s.io/devices-failed, effect: NoSchedule}

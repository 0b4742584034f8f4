# "plugin" runs Holdfast's plugin with its watchdog. "watchdog-only" runs the watchdog alone, for other vendors' plugins.
mode: plugin

image:
  repository: localhost/holdfast
  # Empty means the chart's appVersion.
  tag: ""
  # As in sha256:0123...; it replaces the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

config:
  # File name to content, in the format of the plugin that you replace.
  files: {}
  # Use this ConfigMap in place of the files above.
  existingConfigMap: ""

kubelet:
  # The kubelet's --root-dir, which moves the pod-resources socket and plugins_registry.
  rootDir: /var/lib/kubelet
  # This one does not follow --root-dir.
  devicePluginsDir: /var/lib/kubelet/device-plugins

host:
  stateDir: /var/lib/holdfast
  # Where the host's sysfs is.
  sysDir: /sys
  # For Multus. Empty mounts nothing, for nodes without SR-IOV pools.
  deviceInfoDir: /var/run/k8s.cni.cncf.io/devinfo/dp
  # More host directories for generic devices outside /dev, each mounted read-only under /host.
  extraPaths: []

plugin:
  # The replaced plugins' flags work here.
  args: []
  env: {}
  # Set the selected RDMA links up. This adds NET_ADMIN and a writable /sys.
  rdmaLinksUp: false
  # With less CPU, a node whose CPUs are all busy can lose pods at a kubelet restart; see docs/performance.md.
  resources:
    requests: {cpu: 250m, memory: 64Mi}
    limits: {memory: 192Mi}

cdi:
  enabled: false
  specDir: /var/run/cdi

cpuPinning:
  # Pin every container to the CPUs of its pool, through NRI. That socket is as good as root on the node.
  enabled: false
  # The host's directory that has nri.sock.
  socketDir: /var/run/nri

watchdog:
  # "observe" reports and changes nothing.
  mode: repair
  # Entries of WATCHDOG_EXPECT, such as "rdma/a=1000", "rdma/a=adapters:8", "nvidia.com/gpu=pci:10de:03"
  # or "dra:gpu.example.com=8".
  # A dra: entry adds RBAC to read ResourceSlices and DeviceClasses.
  expect: []
  # Other vendors' plugins to register again when they are lost, such as "nvidia.com/gpu=nvidia-gpu.sock"
  # or "intel.com/sriov=registry".
  reconnect: []
  # Write the kubelet's counts to the Node at once, so that pods wait while a plugin is away.
  # This adds RBAC to patch nodes/status. "auto" turns it on from Kubernetes 1.30, where an admission policy
  # keeps each pod to its own Node. It does not need nodeCondition.enabled.
  syncAllocatable: auto
  # Write DeviceFailed on a pod whose device has failed. This adds RBAC to create events in every namespace.
  podEvents: true
  pollInterval: 5s
  nodeGrace: 35s
  frozenAfter: 10s
  # From the node's start. Empty means 0s for Holdfast's plugin, and 5m for another.
  startupGrace: ""
  # How long a DRA driver may take to publish its slices again.
  draGrace: 2m
  # Events and the Node's condition wait for a random time below this. Empty means 5s; allow 1s for each 100 nodes.
  writeSpread: ""
  reregisterLimit: 3
  restartBudget: 3
  # The pod to delete when another vendor's resource stays lost. This adds RBAC in its namespace.
  # Each entry is {resource: nvidia.com/gpu, namespace: gpu-operator, selector: app=nvidia-device-plugin-daemonset}.
  deletePods: []
  # The same for every such resource in expect or reconnect that has no entry above.
  deletePod:
    namespace: ""
    selector: ""
  # Also delete that pod, once, when some of its devices have been Unhealthy for this long, such as 10m.
  # Empty means never, because the new pod can offer a broken device again.
  deleteUnhealthyAfter: ""
  port: 9753
  env: {}
  resources:
    requests: {cpu: 25m, memory: 80Mi}
    limits: {memory: 384Mi}

boot:
  # Keep device pods through a reboot. An init container installs holdfast-boot and its systemd unit on the host.
  enabled: false
  # Remove both again. Turning enabled off leaves them there.
  remove: false
  # Other vendors' resources to cover, written as in watchdog.reconnect.
  resources: []
  # How long it waits for the plugins, from when the kubelet has admitted its pods.
  timeout: 10m
  # The host's directories for the program and the unit.
  dir: /opt/holdfast-boot
  unitDir: /etc/systemd/system

log:
  level: info
  format: text

upgrade:
  # Start the new pod beside the old one. Always off with hostNetwork, and in watchdog-only mode.
  surge: true
  # Let the new pod serve before the old one has gone. Off, it waits, and a short gap remains.
  handover: true
  # How many nodes are upgraded at once.
  atOnce: 10%
  # How long a new pod must serve before the old one is deleted. Keep it at 15 or more.
  minReadySeconds: 15

# The DaemonSet's own field. A rollingUpdate or OnDelete here replaces upgrade.surge and upgrade.atOnce.
updateStrategy: {}

nodeCondition:
  # Keep the condition DevicePluginProblem on each Node.
  enabled: false
  # Confine each pod to its own Node, also for watchdog.syncAllocatable and podEvents. Needs Kubernetes 1.30.
  admissionPolicy: true

monitoring:
  # Both need the Prometheus Operator's CRDs.
  podMonitor: {enabled: false, interval: 30s}
  rules:
    enabled: false
    # Where people can read the manual's docs directory. Each alert's runbook_url starts with it.
    manualUrl: docs
  labels: {}
  # A ConfigMap for Grafana's sidecar. Without labels it gets grafana_dashboard: "1".
  dashboard: {enabled: false, labels: {}}

serviceAccount:
  create: true
  # Empty means the release's name. The chart's RBAC is bound to this account either way.
  name: ""
  annotations: {}

# For clusters whose CNI itself needs a device.
hostNetwork: false
seLinuxType: spc_t
priorityClassName: system-node-critical
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
podAnnotations: {}
podLabels: {}
# On every object and pod.
commonLabels: {}
# Used in place of the release's name, as a subchart needs if its parent uses that name too.
fullnameOverride: ""
initContainers: []
extraVolumes: []
# For both containers.
extraVolumeMounts: []

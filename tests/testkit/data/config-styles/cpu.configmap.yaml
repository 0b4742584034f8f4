# Two CPU-pool files in a ConfigMap, with spaces before some colons.
kind: ConfigMap
apiVersion: v1
metadata: {name: cpu-pools, namespace: holdfast}
data:
  poolconfig-edge.yaml: |
    nodeSelector:
      role: edge
    pools:
      default:
        cpus : "0,1"
      shared-web:
        cpus : "2"
      exclusive-radio:
        hyperThreadingPolicy: multiThreaded
        cpus : "8,9"
      exclusive-radio-2:
        hyperThreadingPolicy: singleThreaded
        cpus : "10,11"
  poolconfig-storage.yaml: |
    nodeSelector:
      role: storage
    pools:
      default:
        cpus: "0"
      shared-web:
        cpus : "3"
      exclusive-disks:
        cpus : "12-15"

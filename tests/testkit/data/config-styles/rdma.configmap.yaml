# One pool by "devices" and one by selectors. The host need not have these interfaces.
kind: ConfigMap
apiVersion: v1
metadata: {name: rdma, namespace: holdfast}
data:
  config.json: |
    {
      "configList": [
        {"resourceName": "storage_fabric", "rdmaHcaMax": 64, "devices": ["ibs1", "ibs2"]},
        {
          "resourceName": "compute_fabric",
          "rdmaHcaMax": 32,
          "selectors": {"ifNames": ["ibs5", "ibs6"], "deviceIDs": ["101b"], "vendors": ["15b3"]}
        }
      ],
      "periodicUpdateInterval": 120
    }

domain: squat.ai
devices:
  - name: paths
    groups:
      - count: 2
        paths:
          - {path: "/dev/infiniband/uverbs[0-2]", mountPath: /dev/rdma/}
          - {path: /dev/infiniband/rdma_cm, limit: 2, permissions: rw}
          - {path: "/dev/absent*", optional: true}
          - {path: /dev/vfio, type: Mount, readOnly: true, limit: 2}
  - name: usb
    groups:
      - usb:
          - {vendor: "10c4", product: 6001, serial: "0123"}

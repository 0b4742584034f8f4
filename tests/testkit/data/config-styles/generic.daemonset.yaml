# Each --device value is a block of YAML. Only /dev/fuse need exist on the host.
kind: DaemonSet
apiVersion: apps/v1
metadata: {name: devices, namespace: holdfast}
spec:
  selector:
    matchLabels: {app: devices}
  template:
    metadata:
      labels: {app: devices}
    spec:
      volumes:
        - {name: dev, hostPath: {path: /dev}}
      containers:
        - name: plugin
          image: example.com/devices:1
          volumeMounts:
            - {name: dev, mountPath: /dev}
          args:
            - --device
            - |
              name: modem
              groups:
                - paths:
                    - path: /dev/cdc-wdm*
                - paths:
                    - path: /dev/wwan0.*
            - --device
            - |
              name: tpm
              groups:
                - paths:
                    - path: /dev/tpmrm0
            - --device
            - |
              name: mounts
              groups:
                - count: 4
                  paths:
                    - path: /dev/fuse
            - --device
            - |
              name: inputs
              groups:
                - count: 3
                  paths:
                    - path: /dev/input
            - --device
            - |
              name: gpu
              groups:
                - paths:
                    - path: /dev/dri/card0
                    - path: /dev/dri/renderD128
                - paths:
                    - path: /dev/dri/card1
                      mountPath: /dev/dri/card0
                    - path: /dev/dri/renderD129
                      mountPath: /dev/dri/renderD128

# Generated from deploy/chart by scripts/manifests.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
---
# Put the config files of the plugins that you replace under "data", unchanged.
apiVersion: v1
kind: ConfigMap
metadata:
  name: holdfast
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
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
kind: ClusterRole
metadata:
  name: kube-system-holdfast
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system-holdfast
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-system-holdfast
subjects:
  - kind: ServiceAccount
    name: holdfast
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-system-holdfast-events
  namespace: default
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-system-holdfast-events
  namespace: default
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-system-holdfast-events
subjects:
  - kind: ServiceAccount
    name: holdfast
    namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: holdfast
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast
      app.kubernetes.io/instance: holdfast
  # Keep WATCHDOG_MIN_READY equal to this.
  minReadySeconds: 15
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # The new pod takes over before the old one is deleted, so no arriving pod fails.
      maxSurge: 10%
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast
        app.kubernetes.io/instance: holdfast
      annotations:
        kubectl.kubernetes.io/default-container: watchdog
    spec:
      serviceAccountName: holdfast
      # Only the watchdog gets a token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Cluster DNS may itself be waiting for a device.
      dnsPolicy: Default
      priorityClassName: system-node-critical
      # Lets the watchdog kill a frozen plugin.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 20
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        # The kubelet's directories belong to root.
        runAsUser: 0
        seccompProfile: {type: RuntimeDefault}
        seLinuxOptions: {type: spc_t}
      containers:
        - name: plugin
          image: localhost/holdfast:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [holdfast-plugin]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            # By this, holdfast-boot tells after a reboot whether the pod is still on the node.
            - name: HOLDFAST_POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            - name: HOLDFAST_HANDOVER
              value: "true"
            - name: HOLDFAST_LOG_FORMAT
              value: "text"
            - name: HOLDFAST_LOG_LEVEL
              value: "info"
            - name: HOLDFAST_RELEASE
              value: "kube-system/holdfast"
          # No probe: the watchdog would answer it, and the plugin must outlive the watchdog.
          resources:
            limits:
              memory: 192Mi
            requests:
              cpu: 250m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/holdfast, readOnly: true}
            - {name: control, mountPath: /run/holdfast}
            - {name: state, mountPath: /var/lib/holdfast}
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            - {name: device-info, mountPath: /var/run/k8s.cni.cncf.io/devinfo/dp}
            - name: sys
              mountPath: /host/sys
              readOnly: true
            - name: dev
              mountPath: /host/dev
              readOnly: true
            - {name: routes, mountPath: /host/proc/1/net, readOnly: true}
        - name: watchdog
          image: localhost/holdfast:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [holdfast-watchdog]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: HOLDFAST_LOG_FORMAT
              value: "text"
            - name: HOLDFAST_LOG_LEVEL
              value: "info"
            - name: HOLDFAST_RELEASE
              value: "kube-system/holdfast"
            - name: WATCHDOG_FROZEN_AFTER
              value: "10s"
            - name: WATCHDOG_HTTP_PORT
              value: "9753"
            - name: WATCHDOG_MIN_READY
              value: "15s"
            - name: WATCHDOG_MODE
              value: "repair"
            - name: WATCHDOG_NODE_GRACE
              value: "35s"
            - name: WATCHDOG_POD_EVENTS
              value: "true"
            - name: WATCHDOG_POLL_INTERVAL
              value: "5s"
            - name: WATCHDOG_REREGISTER_LIMIT
              value: "3"
            - name: WATCHDOG_RESTART_BUDGET
              value: "3"
          ports:
            - {name: http, containerPort: 9753}
          # Add no readiness or startup probe. A kubelet restart fails either for a moment, and during
          # a rollout the controller then deletes the old pod, even if the new one cannot serve.
          # This hook keeps a new pod from turning Ready until it serves, and runs only at a start.
          lifecycle:
            postStart:
              exec: {command: [holdfast-watchdog, await-serving]}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 20
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            limits:
              memory: 384Mi
            requests:
              cpu: 25m
              memory: 80Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: control, mountPath: /run/holdfast}
            - {name: state, mountPath: /var/lib/holdfast}
            # WATCHDOG_RECONNECT makes a link here, and needs readOnly: false.
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins, readOnly: true}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - name: sys
              mountPath: /host/sys
              readOnly: true
            - name: dev
              mountPath: /host/dev
              readOnly: true
      volumes:
        - name: control
          emptyDir: {}
        - name: state
          hostPath: {path: /var/lib/holdfast, type: DirectoryOrCreate}
        - name: device-plugins
          hostPath: {path: /var/lib/kubelet/device-plugins, type: DirectoryOrCreate}
        # Under a kubelet with its own --root-dir, change this one only.
        - name: pod-resources
          hostPath: {path: /var/lib/kubelet/pod-resources, type: DirectoryOrCreate}
        - name: sys
          hostPath: {path: /sys}
        - name: dev
          hostPath: {path: /dev}
        - name: routes
          hostPath: {path: /proc/1/net}
        - name: device-info
          hostPath: {path: /var/run/k8s.cni.cncf.io/devinfo/dp, type: DirectoryOrCreate}
        - name: config
          configMap: {name: holdfast}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3607}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}

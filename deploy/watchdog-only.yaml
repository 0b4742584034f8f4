# Generated from deploy/chart by scripts/manifests.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast-watchdog
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-system-holdfast-watchdog-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-system-holdfast-watchdog
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system-holdfast-watchdog-pod-events
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-system-holdfast-watchdog-pod-events
subjects:
  - kind: ServiceAccount
    name: holdfast-watchdog
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system-holdfast-watchdog
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-system-holdfast-watchdog
subjects:
  - kind: ServiceAccount
    name: holdfast-watchdog
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-system-holdfast-watchdog-events
  namespace: default
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-system-holdfast-watchdog-events
  namespace: default
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-system-holdfast-watchdog-events
subjects:
  - kind: ServiceAccount
    name: holdfast-watchdog
    namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: holdfast-watchdog
  namespace: kube-system
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/instance: holdfast-watchdog
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast
      app.kubernetes.io/instance: holdfast-watchdog
  minReadySeconds: 15
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast
        app.kubernetes.io/instance: holdfast-watchdog
      annotations:
        kubectl.kubernetes.io/default-container: watchdog
    spec:
      serviceAccountName: holdfast-watchdog
      # Only the watchdog gets a token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Cluster DNS may itself be waiting for a device.
      dnsPolicy: Default
      priorityClassName: system-node-critical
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
              value: "kube-system/holdfast-watchdog"
            - name: WATCHDOG_EXPECT
              value: "nvidia.com/gpu=max"
            - name: WATCHDOG_HTTP_PORT
              value: "9753"
            - name: WATCHDOG_MODE
              value: "repair"
            - name: WATCHDOG_NODE_GRACE
              value: "35s"
            - name: WATCHDOG_PLUGIN
              value: "other"
            - name: WATCHDOG_POD_EVENTS
              value: "true"
            - name: WATCHDOG_POLL_INTERVAL
              value: "5s"
            - name: WATCHDOG_RESTART_BUDGET
              value: "3"
          ports:
            - {name: http, containerPort: 9753}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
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
          hostPath: {path: /var/lib/holdfast/holdfast-watchdog, type: DirectoryOrCreate}
        - name: device-plugins
          hostPath: {path: /var/lib/kubelet/device-plugins, type: DirectoryOrCreate}
        # Under a kubelet with its own --root-dir, change this one only.
        - name: pod-resources
          hostPath: {path: /var/lib/kubelet/pod-resources, type: DirectoryOrCreate}
        - name: sys
          hostPath: {path: /sys}
        - name: dev
          hostPath: {path: /dev}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3607}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}

{{- $plugin := eq .Values.mode "plugin" }}
{{- $watchdog := .Values.watchdog }}
{{- $dra := include "holdfast.guardsDra" . }}
{{- $registry := "" }}
{{- if or $dra (regexMatch "=\\s*registry\\s*(,|$)" (join "," $watchdog.reconnect)) }}
{{- $registry = print (trimSuffix "/" .Values.kubelet.rootDir) "/plugins_registry" }}
{{- end }}
{{- if $watchdog.deletePod.namespace }}
{{- if not (and $watchdog.deletePod.selector (or $watchdog.reconnect $dra (and $watchdog.expect (not $plugin)))) }}
{{- fail "watchdog.deletePod needs a namespace, a selector, and another vendor's resource in watchdog.reconnect or, in mode watchdog-only, in watchdog.expect. watchdog.deletePods names the resource itself." }}
{{- end }}
{{- end }}
{{- if and $watchdog.deleteUnhealthyAfter (not (or $watchdog.deletePods $watchdog.deletePod.namespace)) }}
{{- fail "watchdog.deleteUnhealthyAfter needs the pod to delete, in watchdog.deletePods." }}
{{- end }}
{{- $deletePods := list }}
{{- range $watchdog.deletePods }}
{{- $deletePods = append $deletePods (printf "%s=%s/%s" .resource .namespace .selector) }}
{{- end }}
{{- range $key, $_ := include "holdfast.selectorLabels" . | fromYaml }}
{{- range $value := list "podLabels" "commonLabels" }}
{{- if hasKey (get $.Values $value | default dict) $key }}
{{- fail (printf "%s cannot set %s, by which the DaemonSet selects its pods." $value $key) }}
{{- end }}
{{- end }}
{{- end }}
{{- /* After helm upgrade --reuse-values from an older chart, boot has only the keys that were set. */}}
{{- $boot := merge dict (.Values.boot | default dict) (dict "dir" "/opt/holdfast-boot" "unitDir" "/etc/systemd/system") }}
{{- if and $boot.enabled $boot.remove }}
{{- fail "boot.enabled and boot.remove are both set. Turn one off." }}
{{- end }}
{{- if and $boot.resources (not (or $boot.enabled $boot.remove)) }}
{{- fail "boot.resources has no effect without boot.enabled. Set that, or empty the list." }}
{{- end }}
{{- if and $boot.enabled (not $plugin) (not $boot.resources) }}
{{- fail "In mode watchdog-only, boot.enabled needs the resources to cover in boot.resources." }}
{{- end }}
{{- if hasPrefix (print (clean .Values.host.stateDir) "/") (print (clean $boot.dir) "/") }}
{{- fail "boot.dir must not be inside host.stateDir: the containers write there, and the host runs this program as root." }}
{{- end }}
{{- $pinning := merge dict (.Values.cpuPinning | default dict) (dict "socketDir" "/var/run/nri") }}
{{- if and $pinning.enabled (not $plugin) }}
{{- fail "cpuPinning.enabled needs Holdfast's plugin, which mode watchdog-only does not run. Turn one off." }}
{{- end }}
{{- $surge := ne (include "holdfast.surges" .) "" }}
{{- $strategy := .Values.updateStrategy | default dict }}
{{- $onDelete := eq ($strategy.type | default "") "OnDelete" }}
{{- if and $surge (or (not $plugin) .Values.hostNetwork) }}
{{- fail "updateStrategy.rollingUpdate.maxSurge must be 0 with hostNetwork, and in mode watchdog-only." }}
{{- end }}
{{- $common := dict "HOLDFAST_RELEASE" (print .Release.Namespace "/" (include "holdfast.name" .)) "HOLDFAST_LOG_LEVEL" .Values.log.level "HOLDFAST_LOG_FORMAT" .Values.log.format }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "holdfast.selectorLabels" . | nindent 6 }}
  {{- if $surge }}
  # Keep WATCHDOG_MIN_READY equal to this.
  {{- end }}
  minReadySeconds: {{ .Values.upgrade.minReadySeconds }}
  updateStrategy:
    {{- if $onDelete }}
    type: OnDelete
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      {{- if $strategy.rollingUpdate }}
      maxSurge: {{ $strategy.rollingUpdate.maxSurge | default 0 }}
      maxUnavailable: {{ $strategy.rollingUpdate.maxUnavailable | default (ternary 0 1 $surge) }}
      {{- else if $surge }}
      # The new pod takes over before the old one is deleted, so no arriving pod fails.
      maxSurge: {{ .Values.upgrade.atOnce }}
      maxUnavailable: 0
      {{- else }}
      maxSurge: 0
      maxUnavailable: {{ .Values.upgrade.atOnce }}
      {{- end }}
    {{- end }}
  template:
    metadata:
      labels:
        {{- include "holdfast.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: watchdog
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "holdfast.serviceAccount" . | toYaml }}
      # Only the watchdog gets a token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Cluster DNS may itself be waiting for a device.
      dnsPolicy: Default
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- if $plugin }}
      # Lets the watchdog kill a frozen plugin.
      shareProcessNamespace: true
      {{- end }}
      terminationGracePeriodSeconds: 20
      {{- range $key, $value := dict "nodeSelector" .Values.nodeSelector "affinity" .Values.affinity "tolerations" .Values.tolerations "imagePullSecrets" .Values.image.pullSecrets }}
      {{- with $value }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      securityContext:
        # The kubelet's directories belong to root.
        runAsUser: 0
        seccompProfile: {type: RuntimeDefault}
        {{- with .Values.seLinuxType }}
        seLinuxOptions: {type: {{ . }}}
        {{- end }}
      {{- if or $boot.enabled $boot.remove .Values.initContainers }}
      initContainers:
        {{- with .Values.initContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      {{- if or $boot.enabled $boot.remove }}
        - name: boot
          {{- include "holdfast.image" . | nindent 10 }}
          command: {{ list "holdfast-boot" (ternary "uninstall" "install" (not $boot.enabled)) $boot.dir $boot.unitDir | toJson }}
          # The unit gets these, so the paths are the host's.
          env:
            {{- include "holdfast.env" (merge (dict
              "HOLDFAST_PLUGIN_DIR" .Values.kubelet.devicePluginsDir
              "HOLDFAST_STATE_DIR" .Values.host.stateDir
              "HOLDFAST_DEVICE_INFO_DIR" .Values.host.deviceInfoDir
              "HOLDFAST_BOOT_REGISTRY_DIR" (print (trimSuffix "/" .Values.kubelet.rootDir) "/plugins_registry")
              "HOLDFAST_BOOT_RESOURCES" (join "," $boot.resources)
              "HOLDFAST_BOOT_TIMEOUT" ($boot.timeout | default "")) $common) | trim | nindent 12 }}
          resources:
            {{- toYaml $watchdog.resources | nindent 12 }}
          {{- include "holdfast.securityContext" list | nindent 10 }}
          volumeMounts:
            - {name: control, mountPath: /run/holdfast}
            - {name: host, mountPath: /host}
      {{- end }}
      containers:
        {{- if $plugin }}
        - name: plugin
          {{- include "holdfast.image" . | nindent 10 }}
          command: [holdfast-plugin]
          {{- with concat .Values.plugin.args (ternary (list "--use-cdi") list .Values.cdi.enabled) }}
          args: {{ toJson . }}
          {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            # By this, holdfast-boot tells after a reboot whether the pod is still on the node.
            - name: HOLDFAST_POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            {{- $env := dict "HOLDFAST_HANDOVER" (toString .Values.upgrade.handover) "HOLDFAST_RDMA_LINKS_UP" (ternary "true" "" .Values.plugin.rdmaLinksUp) "HOLDFAST_CPU_PINNING" (ternary "true" "" (not (not $pinning.enabled))) }}
            {{- include "holdfast.env" (merge dict .Values.plugin.env $env $common) | trim | nindent 12 }}
          # No probe: the watchdog would answer it, and the plugin must outlive the watchdog.
          resources:
            {{- toYaml .Values.plugin.resources | nindent 12 }}
          {{- include "holdfast.securityContext" (ternary (list "NET_ADMIN") list .Values.plugin.rdmaLinksUp) | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/holdfast, readOnly: true}
            - {name: control, mountPath: /run/holdfast}
            - {name: state, mountPath: /var/lib/holdfast}
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            {{- if .Values.host.deviceInfoDir }}
            - {name: device-info, mountPath: /var/run/k8s.cni.cncf.io/devinfo/dp}
            {{- end }}
            {{- if include "holdfast.mountsCdi" . }}
            - {name: cdi, mountPath: /var/run/cdi}
            {{- end }}
            {{- if $pinning.enabled }}
            - {name: nri, mountPath: /var/run/nri, readOnly: true}
            {{- end }}
            - name: sys
              mountPath: /host/sys
              {{- if not .Values.plugin.rdmaLinksUp }}
              {{- include "holdfast.readOnly" . | nindent 14 }}
              {{- end }}
            - name: dev
              mountPath: /host/dev
              {{- include "holdfast.readOnly" . | nindent 14 }}
            - {name: routes, mountPath: /host/proc/1/net, readOnly: true}
            {{- range $index, $path := .Values.host.extraPaths }}
            - name: extra-{{ $index }}
              mountPath: {{ print "/host" $path | quote }}
              {{- include "holdfast.readOnly" $ | nindent 14 }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- end }}
        - name: watchdog
          {{- include "holdfast.image" . | nindent 10 }}
          command: [holdfast-watchdog]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- $env := dict
              "WATCHDOG_PLUGIN" (ternary "" "other" $plugin)
              "WATCHDOG_MODE" $watchdog.mode
              "WATCHDOG_EXPECT" (join "," $watchdog.expect)
              "WATCHDOG_RECONNECT" (join "," $watchdog.reconnect)
              "WATCHDOG_REGISTRY_DIR" $registry
              "WATCHDOG_DRA_GRACE" (ternary (default "" $watchdog.draGrace) "" (ne $dra ""))
              "WATCHDOG_MIN_READY" (ternary (printf "%ds" (int .Values.upgrade.minReadySeconds)) "" $surge)
              "WATCHDOG_POLL_INTERVAL" $watchdog.pollInterval
              "WATCHDOG_NODE_GRACE" $watchdog.nodeGrace
              "WATCHDOG_STARTUP_GRACE" $watchdog.startupGrace
              "WATCHDOG_FROZEN_AFTER" (ternary $watchdog.frozenAfter "" (or $plugin (ne $dra "") (not (empty $watchdog.reconnect))))
              "WATCHDOG_REREGISTER_LIMIT" (ternary (toString $watchdog.reregisterLimit) "" $plugin)
              "WATCHDOG_RESTART_BUDGET" (toString $watchdog.restartBudget)
              "WATCHDOG_DELETE_POD_NAMESPACE" $watchdog.deletePod.namespace
              "WATCHDOG_DELETE_POD_SELECTOR" $watchdog.deletePod.selector
              "WATCHDOG_DELETE_PODS" (join ";" $deletePods)
              "WATCHDOG_DELETE_UNHEALTHY_AFTER" (default "" $watchdog.deleteUnhealthyAfter)
              "WATCHDOG_POD_EVENTS" (include "holdfast.tellsPods" .)
              "WATCHDOG_WRITE_SPREAD" (default "" $watchdog.writeSpread)
              "WATCHDOG_NODE_CONDITION" (ternary "true" "" .Values.nodeCondition.enabled)
              "WATCHDOG_SYNC_ALLOCATABLE" (include "holdfast.syncsAllocatable" .)
              "WATCHDOG_HTTP_PORT" (toString $watchdog.port) }}
            {{- include "holdfast.env" (merge dict $watchdog.env $env $common) | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ $watchdog.port }}}
          {{- if $surge }}
          # Add no readiness or startup probe. A kubelet restart fails either for a moment, and during
          # a rollout the controller then deletes the old pod, even if the new one cannot serve.
          # This hook keeps a new pod from turning Ready until it serves, and runs only at a start.
          lifecycle:
            postStart:
              exec: {command: [holdfast-watchdog, await-serving]}
          {{- else }}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          {{- end }}
          {{- /* LivenessProbes.java assumes this initialDelaySeconds and periodSeconds. Change them together. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 20
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            {{- toYaml $watchdog.resources | nindent 12 }}
          {{- include "holdfast.securityContext" list | nindent 10 }}
          volumeMounts:
            - {name: control, mountPath: /run/holdfast}
            - {name: state, mountPath: /var/lib/holdfast}
            # WATCHDOG_RECONNECT makes a link here, and needs readOnly: false.
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins, readOnly: {{ empty $watchdog.reconnect }}}
            {{- with $registry }}
            # At the host's path, because the kubelet resolves a link to it on the host.
            - {name: registry, mountPath: {{ . }}, readOnly: true}
            {{- end }}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - name: sys
              mountPath: /host/sys
              {{- include "holdfast.readOnly" . | nindent 14 }}
            - name: dev
              mountPath: /host/dev
              {{- include "holdfast.readOnly" . | nindent 14 }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: control
          emptyDir: {}
        - name: state
          {{- /* Two installations on a node must not share a budget. */}}
          hostPath: {path: {{ print .Values.host.stateDir (ternary "" (print "/" (include "holdfast.name" .)) $plugin) }}, type: DirectoryOrCreate}
        - name: device-plugins
          hostPath: {path: {{ .Values.kubelet.devicePluginsDir }}, type: DirectoryOrCreate}
        # Under a kubelet with its own --root-dir, change this one only.
        - name: pod-resources
          hostPath: {path: {{ trimSuffix "/" .Values.kubelet.rootDir }}/pod-resources, type: DirectoryOrCreate}
        {{- with $registry }}
        - name: registry
          hostPath: {path: {{ . }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if or $boot.enabled $boot.remove }}
        # The one directory that every host has. A path that the kubelet cannot make would keep the pod from starting.
        - name: host
          hostPath: {path: /}
        {{- end }}
        - name: sys
          hostPath: {path: {{ .Values.host.sysDir }}}
        - name: dev
          hostPath: {path: /dev}
        {{- if $plugin }}
        - name: routes
          hostPath: {path: /proc/1/net}
        {{- with .Values.host.deviceInfoDir }}
        - name: device-info
          hostPath: {path: {{ . }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if include "holdfast.mountsCdi" . }}
        - name: cdi
          hostPath: {path: {{ .Values.cdi.specDir }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if $pinning.enabled }}
        # The directory, because a runtime that restarts replaces its socket.
        - name: nri
          hostPath: {path: {{ $pinning.socketDir }}, type: DirectoryOrCreate}
        {{- end }}
        {{- range $index, $path := .Values.host.extraPaths }}
        - name: extra-{{ $index }}
          hostPath: {path: {{ quote $path }}}
        {{- end }}
        - name: config
          configMap: {name: {{ .Values.config.existingConfigMap | default (include "holdfast.name" .) | toYaml }}}
        {{- end }}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3607}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}

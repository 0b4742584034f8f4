# shellcheck shell=bash
# Checks of the chart that need no cluster. Source tools.sh and lab.sh, and call need_helm, first.

# render_chart RELEASE NAMESPACE HELM_ARGUMENT...
render_chart() { "$HELM" template "$1" "$ROOT/deploy/chart" --namespace "$2" --kube-version 1.30.0 "${@:3}"; }

# As Helm renders it when it talks to a cluster, whose discovery lists kinds.
render_for_cluster() { render_chart "$@" --api-versions apps/v1/DaemonSet --set nodeCondition.enabled=true; }

# expect_lines COUNT PATTERN TEXT
expect_lines() {
  local found
  found=$(grep -cE -- "$2" <<<"$3") || true
  [[ $found == "$1" ]] || die "the chart gives $found lines that match '$2', not $1"
}

check_uninstall_hook() {
  local text
  text=$(render_chart hf ns --set nodeCondition.enabled=true)
  expect_lines 1 '^kind: DaemonSet' "$text"
  expect_lines 0 'helm.sh/hook|^kind: Job' "$text"

  text=$(render_for_cluster hf ns --show-only templates/uninstall-hook.yaml)
  expect_lines 4 'helm.sh/hook: pre-delete' "$text"
  expect_lines 1 'activeDeadlineSeconds: ' "$text"
  expect_lines 1 '"Exists"' "$text"
  expect_lines 1 '"effect":"NoSchedule","operator":"Exists"' "$text"
  expect_lines 2 '(not-ready|unreachable), operator: Equal, value: never, effect: NoExecute' "$text"

  text=$(render_for_cluster hf ns --show-only templates/uninstall-hook.yaml --set-json 'tolerations=[
    {"key": "gpu", "operator": "Exists"}, {"operator": "Exists", "effect": "NoExecute"},
    {"key": "node.kubernetes.io/unreachable", "operator": "Exists"}]')
  expect_lines 1 '"Exists"' "$text"
  expect_lines 1 '"key":"gpu"' "$text"
}

check_names_stay_strings() {
  local pair name namespace mode text
  # Joined with a hyphen, the last pair is a number too.
  for pair in 123/456 true/null 5/1e; do
    name=${pair%/*} namespace=${pair#*/}
    for mode in mode=plugin \
      'mode=watchdog-only,watchdog.expect={a/b=max},watchdog.deletePod.selector=a=b,watchdog.deletePod.namespace=789'; do
      text=$(render_for_cluster "$name" "$namespace" --set-string "$mode" \
        --set monitoring.podMonitor.enabled=true,monitoring.rules.enabled=true)
      expect_lines 0 '\b(name|namespace|instance|serviceAccountName|resourceNames): \[?(123|456|789|true|null|5|1e-5)($|[]}])' "$text"
    done
  done
}

check_release_variable() {
  expect_lines 2 'value: "ns/hf"' "$(render_chart hf ns | grep -A1 'name: HOLDFAST_RELEASE')"
}

check_pod_labels_and_enabled() {
  expect_lines 1 '^        team: net$' "$(render_chart hf ns --set enabled=true,podLabels.team=net)"
  expect_lines 1 'podLabels cannot set' "$(render_chart hf ns --set 'podLabels.app\.kubernetes\.io/name=x' 2>&1)"
  # As after `helm upgrade --reuse-values` from a chart that had no such value.
  expect_lines 1 '^kind: DaemonSet' "$(render_for_cluster hf ns --set podLabels=null)"
}

check_third_party_access_is_opt_in() {
  local text access='plugins_registry|readOnly: false}|resource.k8s.io|delete]'
  expect_lines 0 "$access" "$(render_chart hf ns --set mode=watchdog-only)"
  # As after `helm upgrade --reuse-values` from a chart that had no such values.
  text=$(render_chart hf ns --set watchdog.reconnect=null,watchdog.deletePods=null,watchdog.draGrace=null)
  expect_lines 1 '^kind: DaemonSet' "$text"
  expect_lines 0 "$access|WATCHDOG_RECONNECT$" "$text"
  expect_lines 1 "$access" "$(render_chart hf ns --set 'watchdog.reconnect={a/b=b.sock}')"

  text=$(render_chart hf ns --set 'watchdog.reconnect={a/b=registry,a/c=c.sock},kubelet.rootDir=/data/k/')
  expect_lines 3 '/data/k/plugins_registry' "$text"
  expect_lines 0 'resource.k8s.io' "$text"

  text=$(render_chart hf ns --set 'watchdog.expect={a/b=1,dra:d.io}' --set-json 'watchdog.deletePods=[
    {"resource": "a/b", "namespace": "x", "selector": "a=b,c=d"}, {"resource": "a/c", "namespace": "x", "selector": "e"},
    {"resource": "dra:d.io", "namespace": "z", "selector": "f=g"}]')
  expect_lines 1 'value: "a/b=x/a=b,c=d;a/c=x/e;dra:d.io=z/f=g"' "$text"
  expect_lines 2 'delete]' "$text"
  expect_lines 1 'resource.k8s.io' "$text"
  expect_lines 0 'readOnly: false}' "$text"
}

check_boot_is_opt_in() {
  local text access='initContainers|/etc/systemd|path: /.$'
  expect_lines 0 "$access" "$(render_chart hf ns)"
  # As after `helm upgrade --reuse-values` from a chart that had no such values.
  text=$(render_chart hf ns --set boot=null)
  expect_lines 1 '^kind: DaemonSet' "$text"
  expect_lines 0 "$access" "$text"
  text=$(render_chart hf ns --set boot.enabled=true,boot.dir=null,boot.unitDir=null,boot.resources=null,boot.timeout=null)
  expect_lines 1 '"install","/opt/holdfast-boot","/etc/systemd/system"' "$text"
  expect_lines 1 'hostPath: .path: /.$' "$text"

  expect_lines 1 'no effect' "$(render_chart hf ns --set 'boot.resources={a/b=b.sock}' 2>&1)"
  expect_lines 1 'must not be inside' "$(render_chart hf ns --set boot.enabled=true,boot.dir=/var/lib/holdfast/boot 2>&1)"
}

check_sync_is_on_where_it_is_confined() {
  local words parts='nodes/status], verbs|WATCHDOG_SYNC|policyName: .*-node-condition$'
  for words in '' '--set mode=watchdog-only' '--set watchdog.syncAllocatable=null' '--kube-version v1.34.3-eks-1'; do
    # shellcheck disable=SC2086
    expect_lines 3 "$parts" "$(render_chart hf ns $words)"
  done
  for words in '--set watchdog.syncAllocatable=false' '--kube-version 1.29.4' '--set nodeCondition.admissionPolicy=false' \
    '--set watchdog.mode=observe'; do
    # shellcheck disable=SC2086
    expect_lines 0 "$parts" "$(render_chart hf ns $words)"
  done
  expect_lines 2 "$parts" "$(render_chart hf ns --kube-version 1.29.4 --set watchdog.syncAllocatable=true,nodeCondition.admissionPolicy=false)"
  expect_lines 1 'needs Kubernetes 1.30' "$(render_chart hf ns --kube-version 1.29.4 --set watchdog.syncAllocatable=true 2>&1)"
}

check_pod_events() {
  local parts='events.k8s.io.*verbs: .create]|WATCHDOG_POD_EVENTS|policyName: .*-pod-events$'
  expect_lines 3 "$parts" "$(render_chart hf ns)"
  # As after `helm upgrade --reuse-values` from a chart that had no such values.
  expect_lines 3 "$parts" "$(render_chart hf ns --set watchdog.podEvents=null,watchdog.deleteUnhealthyAfter=null)"
  expect_lines 2 "$parts" "$(render_chart hf ns --kube-version 1.29.4)"
  expect_lines 0 "$parts" "$(render_chart hf ns --set watchdog.podEvents=false)"
}

check_expect_entries() {
  local entry
  for entry in a/b=8 'a/b = max @ x.io/y = z' a/b=adapters:8@x= 'a/b=label:x.io/n*4@x' a/b=pci:0x10DE:03 dra:d.io dra:d.io=8 'a/b=1, a/c=2'; do
    expect_lines 1 'name: WATCHDOG_EXPECT' "$(render_chart hf ns --set-json "watchdog.expect=[\"$entry\"]")"
  done
  for entry in a/b=adapter:8 a/b:adapters=2 a/b=adapters:2@pool:gpu a/b=1k b=1; do
    expect_lines 1 "watchdog.expect has \"$entry\". Write" "$(render_chart hf ns --set-json "watchdog.expect=[\"$entry\"]" 2>&1)"
  done
}

check_selectors() {
  local selector entry='watchdog.deletePods=[{"resource": "a/b", "namespace": "c", "selector": "SELECTOR"}]'
  for selector in 'app: b' 'app in (b' 'app=b,' 'app===b' 'app=b tier=c'; do
    expect_lines 1 "has the selector \"${selector/(/[(]}\". Write" "$(render_chart hf ns --set-json "${entry/SELECTOR/$selector}" 2>&1)"
  done
  expect_lines 1 'name: WATCHDOG_DELETE_PODS' "$(render_chart hf ns --set-json "${entry/SELECTOR/a.io/b!=c,d in (e, f), !g,h,i == j,k notin(l),m=,n>1}")"
}

check_socket_entries() {
  local entry key
  for key in watchdog.reconnect boot.resources; do
    for entry in a/b b=b.sock a/b=/run/b.sock; do
      expect_lines 1 "$key has \"$entry\". Write" "$(render_chart hf ns --set-json "boot.enabled=true,$key=[\"$entry\"]" 2>&1)"
    done
  done
}

check_unhealthy_plugins_are_left_alone() {
  expect_lines 0 UNHEALTHY "$(render_chart hf ns --set 'watchdog.deletePods[0].resource=a/b' --set='watchdog.deletePods[0].'{namespace,selector}=x)"
  expect_lines 1 'needs the pod to delete' "$(render_chart hf ns --set watchdog.deleteUnhealthyAfter=10m 2>&1)"
}

check_pinning_is_opt_in() {
  local access='nri|HOLDFAST_CPU_PINNING'
  expect_lines 0 "$access" "$(render_chart hf ns)"
  # As after `helm upgrade --reuse-values` from a chart that had no such values.
  [[ $(render_chart hf ns) == "$(render_chart hf ns --set cpuPinning=null)" ]] || die "the chart needs cpuPinning"
  expect_lines 4 "$access" "$(render_chart hf ns --set cpuPinning.enabled=true,cpuPinning.socketDir=null)"
  expect_lines 1 'socketDir' "$(render_chart hf ns --set cpuPinning.socketDir=/run/nri/nri.sock 2>&1)"
  expect_lines 1 'does not run' "$(render_chart hf ns --set cpuPinning.enabled=true,mode=watchdog-only 2>&1)"
}

check_cdi_has_its_mount() {
  local words
  for words in cdi.enabled=true 'plugin.args={--use-cdi}' 'plugin.args={--log-level=10,-use-cdi=True}'; do
    expect_lines 2 'name: cdi\b' "$(render_chart hf ns --set "$words")"
  done
  for words in cdi.enabled=false 'plugin.args={--use-cdi=false}' 'plugin.args={--use-cdi},plugin.env.HOLDFAST_CDI_DIR=/etc/cdi' \
    'plugin.args={--use-cdi},extraVolumeMounts[0].name=own,extraVolumeMounts[0].mountPath=/var/run/cdi/'; do
    expect_lines 0 'name: cdi\b' "$(render_chart hf ns --set "$words")"
  done
}

check_usual_values() {
  local text digest
  digest=sha256:$(printf '%064d' 7)
  text=$(render_for_cluster hf ns --set "commonLabels.team=net,podLabels.team=pod,image.digest=$digest" \
    --set serviceAccount.name=sa,serviceAccount.annotations.a=b,monitoring.rules.enabled=true,monitoring.dashboard.enabled=true \
    --set 'initContainers[0].name=first,extraVolumes[0].name=more,extraVolumeMounts[0].name=more,extraVolumeMounts[0].mountPath=/m')
  expect_lines "$(grep -c '^kind: ' <<<"$text")" '^    team: net$|^  labels: .*"team"' "$text"
  expect_lines 1 '^        team: pod$' "$text"
  expect_lines 4 "image: localhost/holdfast@$digest$" "$text"
  expect_lines 8 '(name|Name): sa$|:ns:sa"' "$text"
  expect_lines 4 'name: (first|more)$' "$text"
  expect_lines 1 'grafana_dashboard: "1"' "$text"
  expect_lines 1 'namespace="ns", daemonset="hf"' "$text"
  expect_lines 0 '^kind: ServiceAccount' "$(render_chart hf ns --set serviceAccount.create=false,serviceAccount.name=sa)"
  expect_lines 1 'give the name of yours' "$(render_chart hf ns --set serviceAccount.create=false 2>&1)"
  expect_lines 1 'commonLabels cannot set' "$(render_chart hf ns --set 'commonLabels.app\.kubernetes\.io/instance=x' 2>&1)"
  # As after `helm upgrade --reuse-values` from a chart that had no such values.
  [[ $(render_for_cluster hf ns --set monitoring.rules.enabled=true) == "$(render_for_cluster hf ns --set monitoring.rules.enabled=true \
    --set={commonLabels,serviceAccount,updateStrategy,fullnameOverride,image.digest,monitoring.dashboard,monitoring.rules.manualUrl}=null)" ]] ||
    die "the chart needs a value that an older release lacks"
}

check_image_name() {
  expect_lines 2 'image: a.example:5000/b:0' "$(render_chart hf ns --set image.repository=a.example:5000/b)"
  expect_lines 2 'image: a.example/b:1@sha256:ab$' "$(render_chart hf ns --set image.repository=a.example/b:1@sha256,image.tag=ab)"
  expect_lines 1 'in image.tag' "$(render_chart hf ns --set image.repository=a.example/b:1 2>&1)"
  expect_lines 1 'without https' "$(render_chart hf ns --set image.repository=https://a.example/b 2>&1)"
}

# A pod that surges needs the postStart hook, and any other the readiness probe.
check_update_strategy() {
  expect_lines 3 'maxSurge: 10%|maxUnavailable: 0|postStart' "$(render_chart hf ns --set updateStrategy.type=RollingUpdate)"
  expect_lines 3 'maxSurge: 2|maxUnavailable: 0|postStart' "$(render_chart hf ns --set updateStrategy.rollingUpdate.maxSurge=2)"
  expect_lines 3 'maxSurge: 0|maxUnavailable: 5%|readinessProbe' "$(render_chart hf ns --set updateStrategy.rollingUpdate.maxUnavailable=5%)"
  expect_lines 2 'OnDelete|rollingUpdate|readinessProbe|postStart' "$(render_chart hf ns --set updateStrategy.type=OnDelete)"
  expect_lines 1 'must be 0' "$(render_chart hf ns --set updateStrategy.rollingUpdate.maxSurge=1,hostNetwork=true 2>&1)"
}

# Twice in one parent, which needs a name for each.
check_subchart() {
  local parent text
  parent=$(mktemp -d)
  mkdir "$parent/charts"
  cp -R "$ROOT/deploy/chart" "$parent/charts/holdfast"
  echo '{apiVersion: v2, name: parent, version: 1.0.0, dependencies: [{name: holdfast, version: "*", condition: holdfast.enabled},
    {name: holdfast, version: "*", alias: gpu}]}' >"$parent/Chart.yaml"
  text=$("$HELM" template p "$parent" --set global.a=b,holdfast.enabled=true,gpu.fullnameOverride=guard,gpu.mode=watchdog-only)
  expect_lines 2 '^kind: DaemonSet' "$text"
  expect_lines 3 '^  name: p$' "$text"
  expect_lines 2 '^  name: guard$' "$text"
  expect_lines 1 'path: /var/lib/holdfast/guard,' "$text"
  expect_lines 1 '^kind: DaemonSet' "$("$HELM" template p "$parent" --set holdfast.enabled=false)"
  rm -r "$parent"
}

check_runbooks() {
  local name alerts=$ROOT/deploy/chart/files/alerts.yaml
  while read -r name; do
    expect_lines 1 "^## $name$" "$(<"$ROOT/docs/alerts.md")"
    expect_lines "$(grep -c "alert: $name$" "$alerts")" "runbook_url: docs/alerts.md#${name,,}$" "$(<"$alerts")"
  done < <(sed -n 's/.*- alert: //p' "$alerts")
  expect_lines "$(grep -c 'alert: ' "$alerts")" 'runbook_url: https://a.example/d/alerts.md#' \
    "$(render_chart hf ns --set monitoring.rules.enabled=true,monitoring.rules.manualUrl=https://a.example/d/)"
}

check_chart() {
  check_pinning_is_opt_in
  check_cdi_has_its_mount
  check_usual_values
  check_image_name
  check_update_strategy
  check_subchart
  check_runbooks
  check_sync_is_on_where_it_is_confined
  check_pod_events
  check_expect_entries
  check_socket_entries
  check_selectors
  check_unhealthy_plugins_are_left_alone
  check_boot_is_opt_in
  check_third_party_access_is_opt_in
  check_uninstall_hook
  check_names_stay_strings
  check_release_variable
  check_pod_labels_and_enabled
}

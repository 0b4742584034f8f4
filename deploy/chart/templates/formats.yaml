{{- /* Renders nothing. These checks are not in values.schema.json, whose errors can only print the pattern. */}}
{{- $count := `^([,\s]*(dra:[^=/,]+|([^=/,]+/[^=,:]+|dra:[^=/,]+)=\s*([0-9]+|max|adapters:\s*[0-9]+|label:[\w./-]+(\s*\*\s*[0-9]+)?|[pP][cC][iI]:[0-9a-fA-FxX:]+(\s*\*\s*[0-9]+)?)\s*(@\s*[\w./-]+\s*(=\s*[\w.-]*)?)?))+[,\s]*$` }}
{{- range .Values.watchdog.expect }}
{{- if not (regexMatch $count .) }}
{{- fail (printf "watchdog.expect has %q. Write a resource, an equals sign and a count, such as rdma/a=1000, rdma/a=max, rdma/a=adapters:8, rdma/a=label:example.com/ports*4 or nvidia.com/gpu=pci:10de:03. To choose nodes by a label, add @KEY=VALUE. Write a DRA driver as dra:gpu.example.com=8." .) }}
{{- end }}
{{- end }}
{{- range $key, $entries := dict "watchdog.reconnect" .Values.watchdog.reconnect "boot.resources" (.Values.boot).resources }}
{{- range $entries }}
{{- if not (regexMatch `^[^=/]+/[^=]+=[^/]+$` .) }}
{{- fail (printf "%s has %q. Write a resource, an equals sign and the name of its plugin's socket without a directory, such as nvidia.com/gpu=nvidia-gpu.sock. If the socket is in plugins_registry, write intel.com/sriov=registry." $key .) }}
{{- end }}
{{- end }}
{{- end }}
{{- /* One term of a label selector: key, !key, a comparison such as key=value, or a set such as key in (a, b). */}}
{{- $term := `\s*(!\s*[-\w./]+|[-\w./]+(\s*(==?|!=|[<>])\s*[-\w.]*|\s+(in|notin)\s*\([-\w.,\s]*\))?)\s*` }}
{{- range $key, $entries := dict "watchdog.deletePods" .Values.watchdog.deletePods "watchdog.deletePod" (list .Values.watchdog.deletePod) }}
{{- range $entries }}
{{- if not (regexMatch (printf "^(%s(,%s)*)?$" $term $term) (.selector | default "")) }}
{{- fail (printf "%s has the selector %q. Write it as for kubectl get pods -l, such as app=my-plugin." $key .selector) }}
{{- end }}
{{- end }}
{{- end }}

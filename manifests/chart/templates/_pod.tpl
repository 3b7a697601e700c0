{{- /* Applies .values to the pod spec .pod, in place. It prints nothing. */}}
{{- define "upgrade-guard.customizePod" }}
  {{- $container := first .pod.containers }}
  {{- $_ := set $container "image" (required "set image to one that the cluster can pull; make image builds one" .values.image) }}
  {{- $_ = mergeOverwrite $container (pick .values "resources") }}
  {{- $_ = mergeOverwrite .pod (pick .values "nodeSelector" "affinity") }}
  {{- with .values.imagePullSecrets }}
    {{- $_ = set $.pod "imagePullSecrets" . }}
  {{- end }}
  {{- range .values.tolerations }}
    {{- if or (not .key) (eq .key "node.kubernetes.io/unschedulable") }}
      {{- fail "each of tolerations must name a key other than node.kubernetes.io/unschedulable, or a drained pod could return to its node" }}
    {{- end }}
    {{- $_ = set $.pod "tolerations" (append $.pod.tolerations .) }}
  {{- end }}
{{- end }}

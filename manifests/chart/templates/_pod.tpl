{{- /* Applies .values to the pod spec .pod, in place. It prints nothing. */}}
{{- define "upgrade-guard.customizePod" }}
  {{- $container := first .pod.containers }}
  {{- $_ := set $container "image" (required "set image to an image that the cluster can pull. To build an image, run 'make image'" .values.image) }}
  {{- $_ = mergeOverwrite $container (pick .values "resources") }}
  {{- $_ = mergeOverwrite .pod (pick .values "nodeSelector" "affinity") }}
  {{- $_ = set $container "env" (concat $container.env (.values.env | default list)) }}
  {{- with .values.imagePullSecrets }}
    {{- $_ = set $.pod "imagePullSecrets" . }}
  {{- end }}
  {{- range .values.tolerations }}
    {{- if or (not .key) (eq .key "node.kubernetes.io/unschedulable") }}
      {{- fail "every toleration must have a key, and the key must not be node.kubernetes.io/unschedulable. Otherwise an evicted pod could return to the node that is being drained" }}
    {{- end }}
    {{- $_ = set $.pod "tolerations" (append $.pod.tolerations .) }}
  {{- end }}
{{- end }}

{{- /* Helm never upgrades a chart's crds/ folder, so these are templates. files/crds links to the repository's. */}}
{{- if .Values.crds.install }}
{{- $metadata := dict "labels" (include "kubedag.labels" . | fromYaml) "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
---
{{ mergeOverwrite ($.Files.Get $path | fromYaml) (dict "metadata" $metadata) | toYaml }}
{{- else }}
{{- fail "files/crds is empty: it is a symbolic link, so check the repository out with those enabled" }}
{{- end }}
{{- end }}

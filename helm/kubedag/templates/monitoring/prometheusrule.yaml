{{- if .Values.metrics.alerts.enabled }}
{{- $values := .Values.metrics.alerts }}
{{- $job := printf "job=%q" (include "kubedag.globalName" .) }}
{{- $groups := (.Files.Get "files/alerts.yaml" | replace "job=\"kubedag\"" $job | fromYaml).groups }}
{{- $known := list }}
{{- range $group := $groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $known = append $known .alert }}
{{- if not (has .alert $values.without) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $values.without }}
{{- if not (has . $known) }}{{ fail (printf "metrics.alerts.without names %s, and there is no such alert" .) }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "kubedag.labels" $ | fromYaml) $values.labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}

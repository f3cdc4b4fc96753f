{{/* The Secret with the token that shows names in /metrics. Empty if there is none. */}}
{{- define "kubedag.metricsSecret" -}}
{{- $generated := printf "%s-metrics" (include "kubedag.name" .) -}}
{{ .Values.metrics.tokenSecretName | default (ternary $generated "" .Values.metrics.serviceMonitor.enabled) }}
{{- end }}

{{/* Takes the lineage values. */}}
{{- define "kubedag.lineageEnv" -}}
- {name: OPENLINEAGE_URL, value: {{ quote .url }}}
- {name: OPENLINEAGE_ENDPOINT, value: {{ quote .endpoint }}}
- {name: OPENLINEAGE_NAMESPACE, value: {{ quote .namespace }}}
{{- if .apiKey.secretName }}
- name: OPENLINEAGE_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote .apiKey.secretName }}, key: {{ quote .apiKey.key }}}
{{- end }}
{{- end }}

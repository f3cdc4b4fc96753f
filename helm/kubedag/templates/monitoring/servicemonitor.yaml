{{- if .Values.metrics.serviceMonitor.enabled }}
{{- $values := .Values.metrics.serviceMonitor }}
{{- $secret := include "kubedag.metricsSecret" . }}
{{- if not .Values.metrics.tokenSecretName }}
{{- $old := (lookup "v1" "Secret" .Release.Namespace $secret).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
data:
  token: {{ get $old "token" | default (randAlphaNum 40 | b64enc) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "kubedag.labels" $ | fromYaml) $values.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "kubedag.selector" (list . "controller") | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ $values.interval }}
      # So that `namespace` stays the DAG's, and does not become the controller's.
      honorLabels: true
      authorization:
        credentials: {name: {{ quote $secret }}, key: token}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "kubedag.globalName" . }}}
      {{- with .Values.controller.tlsSecretName }}
      scheme: https
      tlsConfig:
        serverName: {{ include "kubedag.name" $ }}.{{ $.Release.Namespace }}.svc
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
      {{- end }}
{{- end }}

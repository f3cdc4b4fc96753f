{{/* The controller's configuration file. */}}
{{- define "kubedag.config" -}}
{{- $store := pick .Values.store "bucket" "prefix" "region" "createBucket" }}
{{- if and .Values.seaweedfs.enabled .Values.store.endpoint }}
{{- fail "store.endpoint names your own store, so also set seaweedfs.enabled=false" }}
{{- else if .Values.seaweedfs.enabled }}
{{- $endpoint := printf "http://%s.%s.svc:8333" (include "kubedag.storeName" .) .Release.Namespace }}
{{- $store = mergeOverwrite $store (dict "endpoint" $endpoint "createBucket" true) }}
{{- else if .Values.store.endpoint }}
{{- $store = set $store "endpoint" .Values.store.endpoint }}
{{- end }}
{{- if .Values.store.certificateAuthority }}
{{- $store = set $store "authorityFile" "/etc/kubedag/store-ca.crt" }}
{{- end }}
{{- $taskDefaults := dict "image" (include "kubedag.image" (list . "runner")) }}
{{- range $field, $value := .Values.taskDefaults }}
{{- if $value }}
{{- $taskDefaults = set $taskDefaults $field $value }}
{{- end }}
{{- end }}
{{- /* Later ones win, so what the kubedag command writes comes last. */}}
{{- $envFrom := concat (.Values.envFrom | default list) (list
  (dict "configMapRef" (dict "name" "kubedag-variables" "optional" true))
  (dict "secretRef" (dict "name" "kubedag-variables" "optional" true))
  (dict "secretRef" (dict "name" "kubedag-connections" "optional" true))) -}}
namespace: {{ .Release.Namespace | quote }}
name: {{ include "kubedag.name" . }}
port: 8080
{{- if .Values.controller.tlsSecretName }}
tlsFolder: /etc/kubedag-tls
{{- end }}
namespaces: {{ toJson .Values.namespaces }}
maxPods: {{ int .Values.maxPods }}
startGrace: {{ toJson .Values.startGrace }}
retention: {runs: {{ int .Values.retention.runs }}, age: {{ quote .Values.retention.age }}}
logLevel: {{ .Values.controller.logLevel }}
{{- with .Values.ui.url }}
uiUrl: {{ quote . }}
{{- end }}
logFormat: {{ .Values.controller.logFormat }}
metrics:
  maxDags: {{ int .Values.metrics.maxDags }}
  {{- if include "kubedag.metricsSecret" . }}
  tokenFile: /etc/kubedag-metrics/token
  {{- end }}
store:
  {{- toYaml $store | nindent 2 }}
taskDefaults:
  {{- toYaml $taskDefaults | nindent 2 }}
queues: {{ toJson (.Values.queues | default dict) }}
envFrom: {{ toJson $envFrom }}
{{- end }}

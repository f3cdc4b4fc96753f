{{- /* Each Secret is generated once, then read back on upgrades. */}}
{{- if .Values.seaweedfs.enabled }}
{{- $name := include "kubedag.storeName" . }}
{{- $credentials := .Values.store.credentials }}
{{- if not $credentials.secretName }}
{{- $old := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
data:
  {{ $credentials.accessKeyIdKey }}: {{ get $old $credentials.accessKeyIdKey | default (randAlphaNum 20 | b64enc) }}
  {{ $credentials.secretAccessKeyKey }}: {{ get $old $credentials.secretAccessKeyKey | default (randAlphaNum 40 | b64enc) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-grpc
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace (print $name "-grpc")).data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  {{- $certificate := genCA $name 36500 }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  {{- end }}
{{- end }}

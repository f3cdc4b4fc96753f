apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
data:
  config.yaml: |
    {{- include "kubedag.config" . | nindent 4 }}
  {{- with .Values.store.certificateAuthority }}
  store-ca.crt: {{ quote . }}
  {{- end }}

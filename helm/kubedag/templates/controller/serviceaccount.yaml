apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
  {{- with .Values.controller.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}

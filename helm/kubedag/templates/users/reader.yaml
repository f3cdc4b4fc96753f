{{- /* It has no rights in Kubernetes. Its token shows the controller that the bearer may read this namespace's logs and XComs. */}}
{{- range .Values.namespaces }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubedag-reader
  namespace: {{ quote . }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
automountServiceAccountToken: false
{{- end }}

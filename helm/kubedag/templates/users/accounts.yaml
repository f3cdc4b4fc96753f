{{- /*
They have no rights in Kubernetes. A token for the reader shows the controller that the bearer may read this
namespace's logs and XComs, and one for the writer that they may upload code and manage Variables.
*/}}
{{- range $namespace := .Values.namespaces }}
{{- range list "kubedag-reader" "kubedag-writer" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
  annotations:
    kubedag.io/controller: {{ $.Release.Namespace }}/{{ include "kubedag.proxied" $ }}
automountServiceAccountToken: false
{{- end }}
{{- end }}

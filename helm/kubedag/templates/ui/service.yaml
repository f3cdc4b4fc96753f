{{- if .Values.ui.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "kubedag.name" . }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: ui
spec:
  selector:
    {{- include "kubedag.selector" (list . "ui") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: {{ ternary "http" "https" (empty .Values.ui.tlsSecretName) }}}
{{- end }}

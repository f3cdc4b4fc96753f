apiVersion: v1
kind: Service
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: controller
spec:
  selector:
    {{- include "kubedag.selector" (list . "controller") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}

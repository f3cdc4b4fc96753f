{{- if .Values.seaweedfs.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "kubedag.storeName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: store
spec:
  selector:
    {{- include "kubedag.selector" (list . "store") | nindent 4 }}
  ports:
    - {name: s3, port: 8333, targetPort: s3}
{{- end }}

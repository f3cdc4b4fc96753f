{{- if gt (int .Values.controller.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {{ include "kubedag.selector" (list . "controller") | fromYaml | toJson }}}
{{- end }}

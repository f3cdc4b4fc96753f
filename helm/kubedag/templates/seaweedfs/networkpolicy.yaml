{{- if and .Values.seaweedfs.enabled .Values.seaweedfs.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "kubedag.storeName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "kubedag.selector" (list . "store") | nindent 6 }}
  # With no egress rule, the store can open no connection.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: 8333, protocol: TCP}
      from:
        - podSelector:
            matchLabels:
              {{- include "kubedag.selector" (list . "controller") | nindent 14 }}
        {{- with .Values.namespaces }}
        - namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
        {{- else }}
        - namespaceSelector: {}
        {{- end }}
{{- end }}

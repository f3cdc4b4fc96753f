{{- define "kubedag.from.kubedag" -}}
- podSelector: {matchLabels: {{ include "kubedag.selector" (list . "controller") | fromYaml | toJson }}}
{{- with .Values.namespaces }}
- namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
{{- else }}
- namespaceSelector: {}
{{- end }}
{{- end }}

{{- /* Takes the top, the name and the namespace. */}}
{{- define "kubedag.policy" -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ index . 1 }}
  namespace: {{ index . 2 | quote }}
  labels:
    {{- include "kubedag.labels" (first .) | nindent 4 }}
{{- end }}

{{- if .Values.networkPolicies.enabled }}
{{ include "kubedag.policy" (list . (include "kubedag.name" .) .Release.Namespace) }}
spec:
  podSelector: {matchLabels: {{ include "kubedag.selector" (list . "controller") | fromYaml | toJson }}}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 8080, protocol: TCP}
      {{- with .Values.networkPolicies.apiServers }}
      from:
        {{- include "kubedag.from.kubedag" $ | nindent 8 }}
        {{- range . }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- range $.Values.networkPolicies.scrapers }}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}}
        {{- end }}
      {{- end }}

{{- if .Values.seaweedfs.enabled }}
{{ include "kubedag.policy" (list . (include "kubedag.storeName" .) .Release.Namespace) }}
spec:
  podSelector: {matchLabels: {{ include "kubedag.selector" (list . "store") | fromYaml | toJson }}}
  # With no egress rule, the store can open no connection.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: 8333, protocol: TCP}
      from:
        {{- include "kubedag.from.kubedag" . | nindent 8 }}
{{- end }}

{{- range .Values.namespaces }}
{{ include "kubedag.policy" (list $ (print (include "kubedag.name" $) "-tasks") .) }}
spec:
  podSelector:
    matchExpressions:
      - {key: kubedag.io/run-uid, operator: Exists}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
{{- end }}
{{- end }}

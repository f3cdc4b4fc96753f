{{/*
A role and its binding. Takes a dict of top ($), name, rules (YAML), subject (default: the controller),
and namespace (empty for the whole cluster).
*/}}
{{- define "kubedag.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "kubedag.labels" .top | fromYaml) }}
{{- with .namespace }}{{ $metadata = set $metadata "namespace" . }}{{ end }}
{{- $controller := dict "kind" "ServiceAccount" "name" (include "kubedag.name" .top) "namespace" .top.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  {{- list (.subject | default $controller) | toYaml | nindent 2 }}
{{- end }}

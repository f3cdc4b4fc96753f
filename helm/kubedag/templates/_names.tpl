{{/* The controller's name, which the release's other objects extend. It leaves room for their suffixes. */}}
{{- define "kubedag.name" -}}
{{- $name := ternary .Release.Name (printf "%s-kubedag" .Release.Name) (contains "kubedag" .Release.Name) -}}
{{- /* A release's name may hold dots and start with a digit, and a Service's may not. */ -}}
{{- $name = regexReplaceAll "^[0-9]" (replace "." "-" $name) "r${0}" -}}
{{- regexReplaceAll "-+$" (trunc 42 $name) "" -}}
{{- end }}

{{/* For objects outside the release's namespace, where another release could have the same name. */}}
{{- define "kubedag.globalName" -}}
{{- list .Release.Namespace (include "kubedag.name" .) | uniq | join "-" -}}
{{- end }}

{{- define "kubedag.storeName" -}}
{{ include "kubedag.name" . }}-store
{{- end }}

{{- define "kubedag.labels" -}}
app.kubernetes.io/name: kubedag
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "kubedag.selector" -}}
app.kubernetes.io/name: kubedag
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ "controller") or (list $ "runner"). */}}
{{- define "kubedag.image" -}}
{{- $top := first . -}}
{{- $own := (get $top.Values (last .)).image -}}
{{- $repository := $own.repository | default (printf "%s/kubedag-%s" $top.Values.image.registry (last .)) -}}
{{ $repository }}:{{ $own.tag | default $top.Values.image.tag | default $top.Chart.AppVersion }}
{{- end }}

{{/* The controller's Service, as the API server's proxy names it. */}}
{{- define "kubedag.proxied" -}}
{{ if .Values.controller.tlsSecretName }}https:{{ end }}{{ include "kubedag.name" . }}
{{- end }}

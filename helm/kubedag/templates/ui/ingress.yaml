{{- $values := .Values.ui.ingress }}
{{- if $values.enabled }}
{{- if not .Values.ui.enabled }}
{{- fail "ui.ingress.enabled needs ui.enabled" }}
{{- end }}
{{- /* Browsers keep the token for a whole host, so the UI shares its host with nothing. */}}
{{- if not (regexMatch "^https://[a-z0-9.-]+(:[0-9]+)?/?$" .Values.ui.url) }}
{{- fail "ui.ingress.enabled needs a ui.url with https and no path, such as https://kubedag.example.com" }}
{{- end }}
{{- $host := (urlParse .Values.ui.url).hostname }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "kubedag.name" . }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: ui
  annotations: {{ toJson $values.annotations }}
spec:
  {{- with $values.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $values.tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "kubedag.name" . }}-ui, port: {name: http}}
{{- end }}

{{- if .Values.ui.enabled }}
{{- $values := .Values.ui }}
{{- $selector := include "kubedag.selector" (list . "ui") }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $values.tlsSecretName) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kubedag.name" . }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: ui
spec:
  # The link of a download is known only to the Pod that made it.
  replicas: 1
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) $values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson $values.podAnnotations }}
    spec:
      # It calls Kubernetes only with the token of whoever has signed in.
      automountServiceAccountToken: false
      {{- include "kubedag.podFields" (merge (pick .Values.controller "imagePullSecrets") $values) | nindent 6 }}
      securityContext:
        {{- include "kubedag.podSecurity" . | nindent 8 }}
      containers:
        - name: ui
          image: {{ include "kubedag.image" (list . "controller") | quote }}
          imagePullPolicy: {{ .Values.controller.imagePullPolicy }}
          command: [python, -m, kubedag_cli.ui]
          env:
            - {name: KUBEDAG_NAMESPACES, value: {{ join " " .Values.namespaces | quote }}}
            - {name: KUBEDAG_CLUSTER_CA, value: /etc/kubedag-cluster/ca.crt}
            {{- if $values.tlsSecretName }}
            - {name: KUBEDAG_TLS, value: /etc/kubedag-tls}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- include "kubedag.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: cluster, mountPath: /etc/kubedag-cluster, readOnly: true}
            {{- if $values.tlsSecretName }}
            - {name: tls, mountPath: /etc/kubedag-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: cluster
          configMap: {name: kube-root-ca.crt}
        {{- with $values.tlsSecretName }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
{{- end }}

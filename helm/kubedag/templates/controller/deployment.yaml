{{- $values := .Values.controller }}
{{- $selector := include "kubedag.selector" (list . "controller") }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $values.tlsSecretName) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kubedag.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: controller
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) $values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (print (include "kubedag.config" .) .Values.store.certificateAuthority | sha256sum)) $values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "kubedag.name" . }}
      {{- include "kubedag.essentialPodFields" (list . $values) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {{ fromYaml $selector | toJson }}}
      securityContext:
        {{- include "kubedag.podSecurity" . | nindent 8 }}
      containers:
        - name: controller
          image: {{ include "kubedag.image" (list . "controller") | quote }}
          imagePullPolicy: {{ $values.imagePullPolicy }}
          env:
            - {name: KUBEDAG_CONFIG, value: /etc/kubedag/config.yaml}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- if include "kubedag.storeSecret" . }}
            {{- include "kubedag.storeKeysEnv" . | nindent 12 }}
            {{- end }}
            {{- if .Values.lineage.url }}
            {{- include "kubedag.lineageEnv" .Values.lineage | nindent 12 }}
            {{- end }}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            # A frozen leader leaves the Service before its Lease runs out.
            periodSeconds: 2
            timeoutSeconds: 4
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- include "kubedag.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/kubedag, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if include "kubedag.metricsSecret" . }}
            - {name: metrics, mountPath: /etc/kubedag-metrics, readOnly: true}
            {{- end }}
            {{- if $values.tlsSecretName }}
            - {name: tls, mountPath: /etc/kubedag-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "kubedag.name" . }}}
        - name: tmp
          emptyDir: {}
        {{- with include "kubedag.metricsSecret" . }}
        - name: metrics
          # Runs must not wait for a Secret that only monitoring needs.
          secret: {secretName: {{ quote . }}, optional: true}
        {{- end }}
        {{- with $values.tlsSecretName }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}

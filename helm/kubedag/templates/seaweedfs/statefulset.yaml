{{- if .Values.seaweedfs.enabled }}
{{- $values := .Values.seaweedfs }}
{{- $name := include "kubedag.storeName" . }}
{{- $selector := include "kubedag.selector" (list . "store") }}
# A StatefulSet never has two Pods on the volume at once, which a Deployment cannot promise.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    app.kubernetes.io/component: store
spec:
  replicas: 1
  serviceName: {{ $name }}
  # So that an upgrade can replace a Pod that never became ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # Told to stop, it stops serving at once, but may then wait for its own connections until it is killed.
      # What it has acknowledged survives that.
      terminationGracePeriodSeconds: 3
      {{- include "kubedag.essentialPodFields" (list . $values) | nindent 6 }}
      securityContext:
        {{- include "kubedag.podSecurity" . | nindent 8 }}
        {{- with $values.runAsUser }}
        runAsUser: {{ int . }}
        runAsGroup: {{ int . }}
        fsGroup: {{ int . }}
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      containers:
        - name: seaweedfs
          image: "{{ $values.image.repository }}:{{ $values.image.tag }}"
          imagePullPolicy: {{ $values.imagePullPolicy }}
          command: [weed, -logtostderr=true, server]
          args:
            - -dir=/data
            # The master, volume server and filer ask for no credentials, so they stay on loopback.
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            # Unless the master's address is spelt out with its gRPC port, its clients are redirected to it and connect
            # twice, and a race between the two connections can leave it spinning on two cores.
            - -master.port.grpc=19333
            - -master.peers=127.0.0.1:9333.19333
            - -master.telemetry=false
            # As many small volumes as fit on the disk.
            - -master.volumeSizeLimitMB=256
            - -volume.max=0
            - -volume.preStopSeconds=0
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=8333
            - -s3.port.iceberg=0
            - -s3.iam=false
          env:
            {{- include "kubedag.storeKeysEnv" . | nindent 12 }}
            # The S3 server's gRPC port, which can add identities, cannot be closed or bound apart from S3.
            # So it demands a client certificate, from an authority that has issued none.
            - {name: WEED_GRPC_CA, value: /etc/grpc/tls.crt}
            - {name: WEED_GRPC_S3_CERT, value: /etc/grpc/tls.crt}
            - {name: WEED_GRPC_S3_KEY, value: /etc/grpc/tls.key}
            # The default of seven volumes at a time would use up a small disk's allowance.
            - {name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1"}
          ports:
            - {name: s3, containerPort: 8333}
          startupProbe:
            httpGet: {path: /healthz, port: s3}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: s3}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: s3}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- include "kubedag.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: grpc, mountPath: /etc/grpc, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ $name }}}
        - name: grpc
          secret: {secretName: {{ $name }}-grpc}
        - name: tmp
          emptyDir: {}
{{- end }}

# A store that the chart did not install. conftest.py fills in the image.
apiVersion: v1
kind: Secret
metadata: {name: minio}
stringData: {MINIO_ROOT_USER: test-user, MINIO_ROOT_PASSWORD: test-password}
---
apiVersion: v1
kind: Service
metadata: {name: minio}
spec:
  selector: {app: minio}
  ports: [{port: 9000}]
---
apiVersion: v1
kind: Pod
metadata:
  name: minio
  labels: {app: minio}
spec:
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: minio
      image: $image
      command: [minio, server, /data/objects, --certs-dir, /data/certs]
      envFrom: [{secretRef: {name: minio}}]
      env:
        - {name: HOME, value: /data}
        - {name: MINIO_BROWSER, value: "off"}
        - {name: MINIO_UPDATE, value: "off"}
      readinessProbe:
        httpGet: {path: /minio/health/cluster, port: 9000}
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 10
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]

# A database for the providers' tests, which fill in the image. It runs as nobody, whom every image knows.
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Pod
metadata:
  name: postgres
  labels: {app: postgres}
spec:
  securityContext:
    runAsNonRoot: true
    runAsUser: 65534
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: postgres
      image: $image
      command: [sh, -ec]
      args:
        - |
          echo "$password" >/data/password
          initdb --username=shop --pwfile=/data/password --no-sync --encoding=UTF8 --locale=C
          echo "host all all all scram-sha-256" >>/data/db/pg_hba.conf
          exec postgres -F -h 0.0.0.0 -k /data
      env: [{name: PGDATA, value: /data/db}]
      readinessProbe:
        exec: {command: [pg_isready, --host=/data, --username=shop, --dbname=postgres]}
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 10
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]

{{- $name := include "kubedag.globalName" . }}
{{- $readResources := "{apiGroups: [kubedag.io], resources: [dags, dagruns, dagactions, pools], verbs: [get, list, watch]}" }}
{{- $readResults := "{apiGroups: [''], resources: [serviceaccounts/token], resourceNames: [kubedag-reader], verbs: [create]}" }}
{{- $findController := "{apiGroups: [''], resources: [serviceaccounts], resourceNames: [kubedag-reader], verbs: [get]}" }}
# Kubernetes' view role sees DAGs and runs, but not logs and XComs, which may hold secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-aggregate-to-view
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {{ $readResources }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-viewer
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
rules:
  - {{ $readResources }}
  - {{ $readResults }}
  - {{ $findController }}
---
# Whoever writes a DAG runs Pods in its namespace, as holders of edit and admin already can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-editor
  labels:
    {{- include "kubedag.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - {{ $readResources }}
  - {{ $readResults }}
  - {{ $findController }}
  - {apiGroups: [kubedag.io], resources: [dags, dagruns, dagactions, pools], verbs: [create, update, patch, delete, deletecollection]}
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [kubedag-writer], verbs: [get]}
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [kubedag-writer], verbs: [create]}
  # Their Pods get these anyway.
  - {apiGroups: [""], resources: [secrets, configmaps], resourceNames: [kubedag-connections, kubedag-variables], verbs: [get, create, patch]}

{{- /* Without it, task Pods that wait for room can take that of a replaced controller or store, and then wait for it for ever. */}}
{{- if or (not .Values.controller.priorityClassName) (and .Values.seaweedfs.enabled (not .Values.seaweedfs.priorityClassName)) }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "kubedag.globalName" . }}
  labels:
    {{- include "kubedag.labels" . | nindent 4 }}
value: 1000000
description: For kubedag's controller and store, without which its task Pods cannot end.
{{- end }}

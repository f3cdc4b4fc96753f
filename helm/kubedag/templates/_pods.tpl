{{/* What the chart's Pods have in common. */}}

{{/* With kubedag.containerSecurity, this meets the restricted Pod Security Standard. */}}
{{- define "kubedag.podSecurity" -}}
runAsNonRoot: true
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "kubedag.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a component's values, and passes on the Pod fields that are set. */}}
{{- define "kubedag.podFields" -}}
enableServiceLinks: false
{{- range $field, $value := pick . "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* The same for a Pod that task Pods wait for. Takes (list $ VALUES). */}}
{{- define "kubedag.essentialPodFields" -}}
{{- $class := (last .).priorityClassName | default (include "kubedag.globalName" (first .)) -}}
{{ include "kubedag.podFields" (merge (dict "priorityClassName" $class) (last .)) }}
{{- end }}

{{/* The Secret with the store's keys. Empty for workload identity. */}}
{{- define "kubedag.storeSecret" -}}
{{ .Values.store.credentials.secretName | default (ternary (include "kubedag.storeName" .) "" .Values.seaweedfs.enabled) }}
{{- end }}

{{- define "kubedag.storeKeysEnv" -}}
{{- $secret := include "kubedag.storeSecret" . -}}
- name: AWS_ACCESS_KEY_ID
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ quote .Values.store.credentials.accessKeyIdKey }}}
- name: AWS_SECRET_ACCESS_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ quote .Values.store.credentials.secretAccessKeyKey }}}
- {name: AWS_EC2_METADATA_DISABLED, value: "true"}
{{- end }}

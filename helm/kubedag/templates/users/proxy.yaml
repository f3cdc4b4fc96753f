{{- /* The CLI reaches the controller through the API server. This only opens the way: the controller checks each request. */}}
{{- define "kubedag.rules.proxy" }}
- {apiGroups: [""], resources: [services/proxy], resourceNames: ["{{ include "kubedag.proxied" . }}:http"], verbs: [get, update]}
{{- end }}

{{- $name := print (include "kubedag.globalName" .) "-proxy" }}
{{- $everyone := dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Group" "name" "system:authenticated" }}
{{ include "kubedag.grant" (dict "top" $ "name" $name "namespace" .Release.Namespace "subject" $everyone "rules" (include "kubedag.rules.proxy" $)) }}

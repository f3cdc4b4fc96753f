{{- define "kubedag.rules.runDags" }}
# It patches a DAG only to pause it after maxFailedRuns.
- {apiGroups: [kubedag.io], resources: [dags], verbs: [get, list, watch, patch]}
- {apiGroups: [kubedag.io], resources: [dagruns], verbs: [get, list, watch, create, delete]}
- {apiGroups: [kubedag.io], resources: [dagactions], verbs: [list, watch, delete]}
- {apiGroups: [kubedag.io], resources: [pools], verbs: [list, watch]}
- {apiGroups: [kubedag.io], resources: [dags/status, dagruns/status, dagactions/status, pools/status], verbs: [patch]}
# Some clusters ask for this before a Pod may name a DAGRun as its owner.
- {apiGroups: [kubedag.io], resources: [dagruns/finalizers], verbs: [update]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
# Only an Event says why a volume cannot be mounted.
- {apiGroups: [""], resources: [events], verbs: [create, list]}
# For the secrets that a task passes to its container. It can read, change and delete none.
- {apiGroups: [""], resources: [secrets], verbs: [create]}
{{- end }}

{{- define "kubedag.rules.lead" }}
# RBAC cannot limit create to one name.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ include "kubedag.name" . }}], verbs: [get, update]}
{{- end }}

{{- define "kubedag.rules.authenticate" }}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
{{- end }}

{{- $name := include "kubedag.globalName" . }}
{{- range .Values.namespaces | default (list "") }}
{{ include "kubedag.grant" (dict "top" $ "name" (print $name "-controller") "namespace" . "rules" (include "kubedag.rules.runDags" $)) }}
{{- end }}
{{ include "kubedag.grant" (dict "top" $ "name" (print $name "-lease") "namespace" .Release.Namespace "rules" (include "kubedag.rules.lead" $)) }}
{{ include "kubedag.grant" (dict "top" $ "name" (print $name "-token-review") "rules" (include "kubedag.rules.authenticate" $)) }}

{{- if .Values.rbac.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "cniwatch.metadata" (list . "reader") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  # The way in when the runtime of the aggregator's node hangs. Silences are made and deleted through it too.
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get, create, delete]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [{{ include "cniwatch.serviceAccountName" (list . "reader") }}]
    verbs: [create]
  {{- if .Values.tls.enabled }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "cniwatch.caConfigMap" . }}]
    verbs: [get]
  {{- end }}
{{- with .Values.reader.subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "cniwatch.metadata" (list $ "reader") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "cniwatch.componentName" (list $ "reader") }}
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

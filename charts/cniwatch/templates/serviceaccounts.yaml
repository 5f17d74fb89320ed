{{- range $component, $values := pick .Values "agent" "aggregator" "reader" }}
{{- if $values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "cniwatch.serviceAccountName" (list $ $component) }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "cniwatch.labels" (list $ $component) | nindent 4 }}
  {{- with $values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
{{- end }}

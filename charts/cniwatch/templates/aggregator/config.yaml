{{- if .Values.rules }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator" "rules") | nindent 2 }}
data:
  rules.yaml: {{ include "cniwatch.rulesFile" . | toJson }}
{{- end }}
{{- with include "cniwatch.plainUrls" . | fromJson }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "cniwatch.metadata" (list $ "aggregator" "notifications") | nindent 2 }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}

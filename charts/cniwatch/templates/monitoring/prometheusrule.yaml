{{- if .Values.prometheusRule.enabled }}
{{- $job := include "cniwatch.componentName" (list . "aggregator") }}
{{- $spec := .Files.Get "alerts.yaml" | replace "SELECTOR" (printf "job=%q, namespace=%q" $job .Release.Namespace) | fromYaml }}
{{- range $spec.groups }}
  {{- range .rules }}{{ $_ := merge .labels $.Values.prometheusRule.alertLabels }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}

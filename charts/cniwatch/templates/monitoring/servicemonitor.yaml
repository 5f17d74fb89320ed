{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "cniwatch.selectorLabels" (list . "aggregator") | nindent 6 }}
  endpoints:
    - port: api
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if .Values.tls.enabled }}
      scheme: https
      tlsConfig:
        serverName: {{ include "cniwatch.serverName" . }}
        ca:
          configMap:
            name: {{ include "cniwatch.caConfigMap" . }}
            key: ca.crt
      {{- end }}
{{- end }}

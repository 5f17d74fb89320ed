apiVersion: v1
kind: Service
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator") | nindent 2 }}
spec:
  selector:
    {{- include "cniwatch.selectorLabels" (list . "aggregator") | nindent 4 }}
  ports:
    - name: api
      port: {{ .Values.aggregator.port }}
      targetPort: api

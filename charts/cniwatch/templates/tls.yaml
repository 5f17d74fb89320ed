{{- if .Values.tls.enabled }}
{{- $data := dict }}
{{- if not .Values.tls.existingSecret }}
{{- $data = dig "data" dict (lookup "v1" "Secret" .Release.Namespace (include "cniwatch.tlsSecret" .)) }}
{{- if not (and (get $data "ca.crt") (get $data "tls.crt") (get $data "tls.key")) }}
  {{- /* The CA's key is not kept, so it can never sign anything else. */}}
  {{- $ca := genCA "cniwatch CA" 3650 }}
  {{- $cert := genSignedCert "cniwatch aggregator" nil (list (include "cniwatch.serverName" .)) 3650 $ca }}
  {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator" "tls") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator" (include "cniwatch.caSuffix" .)) | nindent 2 }}
{{- with get $data "ca.crt" }}
data:
  ca.crt: {{ b64dec . | quote }}
{{- end }}
{{- end }}

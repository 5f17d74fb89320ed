# The aggregator fills it in. It is here so that `helm uninstall` removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "cniwatch.metadata" (list . "aggregator") | nindent 2 }}

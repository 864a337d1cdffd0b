{{- if not .Values.existingSecret }}
{{- $name := include "tarn.name" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tarn.labels" . | nindent 4 }}
  annotations:
    # The volumes outlast an uninstall, and cannot be opened without it.
    helm.sh/resource-policy: keep
# Where the lookup below is blind, an upgrade fails and does not replace the keys.
immutable: true
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace $name).data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  cluster-secret: {{ randAlphaNum 48 | b64enc }}
  root-access-key: {{ randAlphaNum 16 | upper | print "TARN" | b64enc }}
  root-secret-key: {{ randAlphaNum 40 | b64enc }}
  metrics-token: {{ randAlphaNum 32 | b64enc }}
  {{- end }}
{{- end }}

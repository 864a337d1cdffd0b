{{- with .Values.warm.path }}
{{- $name := include "tarn.name" $ }}
{{- $warm := $.Values.warm }}
{{- if not $.Values.cache.enabled }}{{ fail "warm.path needs cache.enabled" }}{{ end }}
{{- if not (hasPrefix "s3://" .) }}{{ fail "warm.path must be like s3://BUCKET--snap-NAME/PREFIX" }}{{ end }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so other settings make another.
  name: {{ $name }}-warm-{{ toJson (list $.Values $.Chart.Version) | sha256sum | trunc 6 }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "tarn.roleLabels" (list $ "warm") | nindent 4 }}
spec:
  backoffLimit: 6
  ttlSecondsAfterFinished: 3600
  podFailurePolicy:
    rules:
      # A mistake in the command, or a dataset that does not fit.
      - action: FailJob
        onExitCodes: {operator: In, values: [2, 4]}
  template:
    spec:
      restartPolicy: Never
      {{- /* It runs beside a cache, which warms the rest of its group. */}}
      {{- include "tarn.pod" (list $ (pick $.Values.cache "nodeSelector" "tolerations")) | nindent 6 }}
      containers:
        - name: warm
          {{- include "tarn.image" $ | nindent 10 }}
          args: [cache, warm, {{ replace "$" "$$" . | quote }}{{ if $warm.pin }}, --pin{{ end }}]
          env:
            - name: AWS_ENDPOINT_URL
              value: {{ include "tarn.scheme" $ }}://{{ $name }}-cache.{{ include "tarn.domain" $ }}:9001
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ required "warm.path needs warm.keysSecret" $warm.keysSecret | quote }}, key: {{ . }}}
            {{- end }}
            {{- if $.Values.tlsSecret }}
            - {name: AWS_CA_BUNDLE, value: /secrets/tls/ca.crt}
          volumeMounts:
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            {{- end }}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 768Mi}
          securityContext:
            {{- include "tarn.confined" $ | nindent 12 }}
      {{- with $.Values.tlsSecret }}
      volumes:
        - name: tls
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
      {{- end }}
{{- end }}

{{- if .Values.cache.enabled }}
{{- $name := include "tarn.name" . }}
{{- $cache := .Values.cache }}
{{- $labels := include "tarn.roleLabels" (list . "cache") }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}-cache
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- with .Values.podSecurityContext.runAsUser }}
      # Kubernetes makes a host's folder for root, and does not apply fsGroup to it.
      initContainers:
        - name: own-folder
          {{- include "tarn.image" $ | nindent 10 }}
          command: [chown, {{ int . | quote }}, /cache]
          securityContext:
            runAsUser: 0
            runAsNonRoot: false
            {{- include "tarn.confined" $ | nindent 12 }}
              add: [CHOWN]
          volumeMounts:
            - {name: disk1, mountPath: /cache}
      {{- end }}
      {{- $folder := dict "path" (printf "%s/%s/%s" $cache.hostPath .Release.Namespace .Release.Name) "type" "DirectoryOrCreate" }}
      {{- $args := list "--cache-listen=0.0.0.0:9001" (print "--cache-size=" $cache.size) }}
      {{- with $cache.group }}{{ $args = append $args (print "--cache-group=" .) }}{{ end }}
      {{- include "tarn.node" (dict "top" . "role" "cache" "set" $cache "args" $args "host" "[$(HOST_IP)]" "port" $cache.hostPort
        "disks" (list "disk1") "volumes" (list (dict "name" "disk1" "hostPath" $folder))) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-cache
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  # A pod reaches the cache on its own host, or none.
  internalTrafficPolicy: Local
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: s3, port: 9001, targetPort: s3}
{{- end }}

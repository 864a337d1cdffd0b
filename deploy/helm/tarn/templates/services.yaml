{{- $name := include "tarn.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tarn.roleLabels" (list . "gateway") | nindent 4 }}
  annotations: {{ toJson .Values.gateway.serviceAnnotations }}
spec:
  type: {{ .Values.gateway.serviceType }}
  selector: {{- include "tarn.roleLabels" (list . "gateway") | nindent 4 }}
  ports:
    - {name: s3, port: 9000, targetPort: s3}
---
# Gives the pods their names, and Prometheus its targets.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-nodes
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tarn.roleLabels" (list . "nodes") | nindent 4 }}
spec:
  clusterIP: None
  # Nodes become ready by calling each other.
  publishNotReadyAddresses: true
  selector: {{- include "tarn.labels" . | nindent 4 }}
  ports:
    - {name: monitor, port: 9002, targetPort: monitor}

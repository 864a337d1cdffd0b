{{- define "tarn.name" -}}
{{- contains "tarn" .Release.Name | ternary .Release.Name (printf "%s-tarn" .Release.Name) -}}
{{- end }}

{{- define "tarn.secret" -}}
{{- .Values.existingSecret | default (include "tarn.name" .) -}}
{{- end }}

{{/* The DNS suffix of the Services. */}}
{{- define "tarn.domain" -}}
{{- .Release.Namespace }}.svc.{{ .Values.clusterDomain -}}
{{- end }}

{{- define "tarn.scheme" -}}
{{- if .Values.tlsSecret }}https{{ else }}http{{ end -}}
{{- end }}

{{- define "tarn.labels" -}}
app.kubernetes.io/name: tarn
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ ROLE). */}}
{{- define "tarn.roleLabels" -}}
{{ include "tarn.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Always the first three members, so that adding more restarts nothing. */}}
{{- define "tarn.peers" -}}
{{- $name := include "tarn.name" . }}
{{- range $i := until (min 3 .Values.metadata.replicas | int) }}
{{- if $i }},{{ end }}{{ $name }}-metadata-{{ $i }}.{{ $name }}-nodes.{{ include "tarn.domain" $ }}:9100
{{- end }}
{{- end }}

{{/* What every pod has. Takes (list $ VALUES_OF_ITS_SET). */}}
{{- define "tarn.pod" -}}
{{- $values := (first .).Values -}}
# Kubernetes would add TARN_* variables for the Services, and Tarn reads its settings from such names.
enableServiceLinks: false
automountServiceAccountToken: false
terminationGracePeriodSeconds: 60
securityContext: {{ toJson $values.podSecurityContext }}
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "priorityClassName" }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}

{{- define "tarn.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "tarn.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{/*
The containers and volumes of a pod that runs "tarn node". Takes a dict of: top ($), role, set (its values),
host (where the other nodes reach it), port, args, disks (the names of its data volumes) and volumes.
*/}}
{{- define "tarn.node" -}}
{{- $top := .top }}
{{- $values := $top.Values }}
{{- $s3Port := get (dict "gateway" 9000 "cache" 9001) .role }}
{{- $args := list "node" (print "--roles=" .role) (print "--peers=" (include "tarn.peers" $top)) }}
{{- $args = concat $args (list (printf "--cluster-listen=%s:%v" .host .port) "--cluster-bind=0.0.0.0:9100" "--monitor-listen=0.0.0.0:9002") }}
{{- range .disks }}{{ $args = append $args (print "--data=/data/" .) }}{{ end }}
{{- $keys := dict "TARN_CLUSTER_SECRET" "cluster-secret" "TARN_METRICS_TOKEN" "metrics-token" }}
{{- $secrets := dict }}
{{- if $s3Port }}
  {{- $args = append $args "--drain-delay=5s" }}
  {{- $keys = merge $keys (dict "TARN_ROOT_ACCESS_KEY" "root-access-key" "TARN_ROOT_SECRET_KEY" "root-secret-key") }}
  {{- with $values.tlsSecret }}
    {{- $secrets = set $secrets "tls" . }}
    {{- $args = concat $args (list "--tls-cert=/secrets/tls/tls.crt" "--tls-key=/secrets/tls/tls.key") }}
  {{- end }}
{{- end }}
{{- with $values.masterKeySecret }}
  {{- $secrets = set $secrets "master-key" . }}
  {{- $args = append $args "--master-key-file=/secrets/master-key/master.key" }}
{{- end }}
{{- include "tarn.pod" (list $top .set) }}
containers:
  - name: tarn
    {{- include "tarn.image" $top | nindent 4 }}
    args:
      {{- range concat $args .args $values.args (.set.args | default list) }}
      - {{ quote . }}
      {{- end }}
    env:
      {{- range $variable, $field := dict "POD_NAME" "metadata.name" "NODE_NAME" "spec.nodeName" "HOST_IP" "status.hostIP" }}
      - name: {{ $variable }}
        valueFrom:
          fieldRef: {fieldPath: {{ $field }}}
      {{- end }}
      {{- range $variable, $key := $keys }}
      - name: {{ $variable }}
        valueFrom:
          secretKeyRef: {name: {{ include "tarn.secret" $top | quote }}, key: {{ $key }}}
      {{- end }}
      - name: TARN_JAVA_OPTS
        value: {{ quote $values.javaOptions }}
    ports:
      - {name: cluster, containerPort: 9100{{ if eq .role "cache" }}, hostPort: {{ .port }}{{ end }}}
      - {name: monitor, containerPort: 9002}
      {{- with $s3Port }}
      - {name: s3, containerPort: {{ . }}}
      {{- end }}
    # A node is live while it waits for its peers, and ready once it has joined them.
    startupProbe:
      httpGet: {path: /_tarn/health/live, port: monitor}
      periodSeconds: 2
      timeoutSeconds: 2
      failureThreshold: 90
    livenessProbe:
      httpGet: {path: /_tarn/health/live, port: monitor}
      timeoutSeconds: 5
      failureThreshold: 6
    readinessProbe:
      httpGet: {path: /_tarn/health/ready, port: monitor}
      periodSeconds: 5
      timeoutSeconds: 4
    resources: {{ toJson (.set.resources | default $values.resources) }}
    securityContext:
      {{- include "tarn.confined" . | nindent 6 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      {{- range .disks }}
      - {name: {{ . }}, mountPath: /data/{{ . }}}
      {{- end }}
      {{- range $volume, $_ := $secrets }}
      - {name: {{ $volume }}, mountPath: /secrets/{{ $volume }}, readOnly: true}
      {{- end }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- range $volume, $secret := $secrets }}
  - {name: {{ $volume }}, secret: {secretName: {{ quote $secret }}}}
  {{- end }}
  {{- range .volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- $name := include "tarn.name" . }}
{{- if not (has (int .Values.metadata.replicas) (list 1 3 5 7)) }}
  {{- fail "metadata.replicas must be 1, 3, 5 or 7: an even number survives no more failures" }}
{{- end }}
{{- $sets := list
  (dict "name" "metadata" "role" "metadata" "set" .Values.metadata "args" list)
  (dict "name" "gateway" "role" "gateway" "set" .Values.gateway "args" (list "--listen=0.0.0.0:9000")) }}
{{- range $pool, $set := .Values.storage }}
  {{- if has $pool (list "metadata" "gateway") }}{{ fail (printf "storage.%s needs another name" $pool) }}{{ end }}
  {{- $class := $set.class | default "capacity" }}
  {{- if not (has $class (list "capacity" "nvme")) }}{{ fail (printf "storage.%s.class must be capacity or nvme" $pool) }}{{ end }}
  {{- $args := list (print "--class=" $class) }}
  {{- with $set.rack }}{{ $args = append $args (print "--rack=" .) }}{{ end }}
  {{- if $set.replicas }}{{ $sets = append $sets (dict "name" $pool "role" "storage" "set" $set "args" $args) }}{{ end }}
{{- end }}
{{- if lt (len $sets) 3 }}{{ fail "some entry of storage must have replicas" }}{{ end }}

{{- range $sets }}
{{- $set := .set }}
{{- $setName := print $name "-" .name }}
{{- if gt (len $setName) 52 }}{{ fail (printf "%s is over 52 characters: choose a shorter release name" $setName) }}{{ end }}
{{- $labels := include "tarn.roleLabels" (list $ .role) }}
{{- $disks := list }}
{{- range until (int ($set.disks | default 1)) }}{{ $disks = append $disks (print "disk" (add1 .)) }}{{ end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $setName }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ int $set.replicas }}
  serviceName: {{ $name }}-nodes
  # No member is ready until all of the first ones have started.
  podManagementPolicy: Parallel
  # A restarted node gets time to be heard from by all, before the next one is stopped.
  minReadySeconds: 15
  updateStrategy:
    type: {{ $set.updateStrategy | default "RollingUpdate" }}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
      tarn/set: {{ quote .name }}
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
        tarn/set: {{ quote .name }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      affinity:
        podAntiAffinity:
          {{- $term := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" (fromYaml $labels)) }}
          {{- if and $.Values.onePerHost (ne .role "gateway") }}
          requiredDuringSchedulingIgnoredDuringExecution: [{{ toJson $term }}]
          {{- else }}
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {{ toJson $term }}}]
          {{- end }}
      {{- $host := printf "$(POD_NAME).%s-nodes.%s" $name (include "tarn.domain" $) }}
      {{- if and (eq .role "metadata") $set.recover }}
      initContainers:
        - name: recover
          {{- include "tarn.image" $ | nindent 10 }}
          # The first member recovers, once. The others wait for it, and copy from it.
          command: [bash, -c, '[[ $0 != *-0 || -e /data/disk1/metadata/namespace/member ]] || exec tarn cluster recover "$@"', $(POD_NAME)]
          args:
            - --data=/data/disk1
            - --cluster-listen={{ $host }}:9100
            - --peers={{ include "tarn.peers" $ }}
            {{- range $pool, $storage := $.Values.storage }}
            {{- range until (int $storage.replicas) }}
            - --ask={{ $name }}-{{ $pool }}-{{ . }}.{{ $name }}-nodes.{{ include "tarn.domain" $ }}:9100
            {{- end }}
            {{- end }}
            {{- range $set.recoverArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: TARN_CLUSTER_SECRET
              valueFrom:
                secretKeyRef: {name: {{ include "tarn.secret" $ | quote }}, key: cluster-secret}
          resources: {{ toJson ($set.resources | default $.Values.resources) }}
          securityContext:
            {{- include "tarn.confined" $ | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: disk1, mountPath: /data/disk1}
      {{- end }}
      {{- include "tarn.node" (dict "top" $ "role" .role "set" $set "args" .args "host" $host "port" 9100 "disks" $disks) | nindent 6 }}
  volumeClaimTemplates:
    {{- range $disks }}
    - metadata:
        name: {{ . }}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $set.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ required (print $setName " needs a size") $set.size }}
    {{- end }}
{{- end }}

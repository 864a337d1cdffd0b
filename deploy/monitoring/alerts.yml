# Alert rules for Prometheus. They take one job to be one store. See docs/monitoring.md.
groups:
  - name: tarn
    rules:
      - alert: TarnDataUnreadable
        expr: max by (job, state) (tarn_backlog_containers{state=~"unreadable|beyond_repair"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Some data cannot be read."
          description: "Bring back the nodes that 'tarn status' shows as down, then run 'tarn cluster check'."
      - alert: TarnMetadataUnavailable
        expr: max by (job, source) (tarn_source_up{source=~"namespace|containers"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No process reaches a leader of the {{ $labels.source }} manager."
          description: "Start its members until a majority runs."
      - alert: TarnDataAtRisk
        expr: >-
          min by (job) (tarn_data_failures_survivable{domain="disk"}) < 1
          and max by (job) (tarn_backlog_containers{state="degraded"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "One more failure would lose data."
          description: "Stop no more nodes, and see 'tarn status'."
      - alert: TarnRequestsFailing
        expr: >-
          sum by (job) (rate(tarn_errors_total{status=~"500|503|507"}[5m]))
          > 0.01 * sum by (job) (rate(tarn_request_duration_seconds_count[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of requests fail on the server's side."
          description: "See the codes in tarn_errors_total, and the log."
      - alert: TarnProcessNotReady
        expr: tarn_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready."
          description: "Its /_tarn/health/ready says why."
      - alert: TarnMemberDown
        expr: max by (job, manager, address) (tarn_raft_member_up) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.manager }} member at {{ $labels.address }} does not answer."
          description: "Start it, or take it out with 'tarn cluster remove'."
      - alert: TarnMemberLagging
        expr: min by (job, manager, address) (tarn_raft_lag_entries and tarn_raft_member_up == 1) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.manager }} member at {{ $labels.address }} cannot keep up."
          description: "Check its disk and its network."
      - alert: TarnNodeDown
        expr: max by (job, state) (tarn_nodes{state=~"down|dead"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} capacity nodes are {{ $labels.state }}."
          description: "'tarn status' names them."
      - alert: TarnRepairStuck
        expr: >-
          min by (job) (tarn_backlog_containers{state="awaiting_repair"}) > 0
          and min by (job) (delta(tarn_backlog_containers{state="awaiting_repair"}[30m])) >= 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The repair backlog does not shrink."
          description: "Repairs need free space on enough nodes: see 'tarn status'."
      - alert: TarnCapacityLow
        expr: min by (job, class) (tarn_capacity_free_bytes / tarn_capacity_size_bytes) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.class }} disks are over 90% full."
          description: "Add disks, or delete data or snapshots."
      - alert: TarnCacheDiskErrors
        expr: increase(tarn_cache_disk_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The cache's disk on {{ $labels.instance }} has errors."
          description: "Reads stay right, but are slower. Check the disk."
      - alert: TarnBackupLate
        expr: min by (job) (tarn_backup_lag_seconds) > 3600 or min by (job) (tarn_backup_failures) > 1
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "The metadata's backup is late or failing."
          description: "'tarn status' and the log of the namespace's leader say why."
      - alert: TarnMirrorLate
        expr: min by (job, mirror) (tarn_mirror_lag_seconds) > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The mirror {{ $labels.mirror }} is over an hour behind."
          description: "See 'tarn mirror status'."
      - alert: TarnMirrorIncomplete
        expr: max by (job, mirror) (tarn_mirror_failing + tarn_mirror_uncopied_keys) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The mirror {{ $labels.mirror }} fails, or leaves keys out."
          description: "See 'tarn mirror status' and 'tarn mirror uncopied'."

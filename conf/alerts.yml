# Prometheus alert rules for riffle. They expect the scrape job to be named riffle. Fit the thresholds to your traffic.
groups:
  - name: riffle
    rules:
      - alert: RiffleDown
        expr: up{job="riffle"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See journalctl -u riffle."

      - alert: RiffleRestarting
        expr: resets(riffle_uptime_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in half an hour."

      - alert: RiffleIngestionHeld
        expr: riffle_ingestion_held == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has paused reading Kafka. riffle status says why."

      - alert: RiffleSourceNotReading
        expr: riffle_source_state{state=~"waiting|stopped"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.database }}.{{ $labels.table }} is {{ $labels.state }}. riffle status says why."

      - alert: RiffleFallingBehind
        # The backlog is more than a minute of reading.
        expr: >
          sum without (topic, partition) (riffle_partition_lag_messages)
          > 60 * sum without (topic, partition) (rate(riffle_partition_messages_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}.{{ $labels.table }} is {{ $value }} messages behind."

      - alert: RiffleMessagesLost
        expr: increase(riffle_partition_lost_offsets_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Retention removed messages of {{ $labels.topic }}/{{ $labels.partition }} before they were read."

      - alert: RiffleDeadLetters
        expr: delta(riffle_table_rows{database="system", table="dead_letter_queue"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has set rows aside. See system.dead_letter_queue."

      - alert: RiffleOutputStuck
        expr: riffle_output_waiting_messages > 0 and increase(riffle_output_messages_total[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} messages wait for the topic {{ $labels.topic }}, and none is leaving."

      - alert: RiffleOutboxFilling
        expr: riffle_outbox_stored_bytes / (riffle_outbox_limit_bytes > 0) > 0.5
        labels: {severity: warning}
        annotations:
          summary: "The outbox of {{ $labels.instance }} is over half full. Ingestion pauses when it is full."

      - alert: RiffleSlowCommits
        expr: histogram_quantile(0.9, rate(riffle_commit_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits on {{ $labels.instance }} take over a second. Check its disk."

      - alert: RiffleMemoryHigh
        expr: riffle_memory_used_bytes / riffle_memory_limit_bytes > 0.85
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near max_memory, where queries fail and ingestion pauses."

      - alert: RiffleReloadRefused
        expr: riffle_last_reload_refused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its pipeline files, and would not start with them."

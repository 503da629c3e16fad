# For `promtool test rules`. The instance "well" must set off nothing, and "ill" everything.
rule_files: [../../conf/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="riffle", instance="well"}', values: 1x30}
      - {series: 'up{job="riffle", instance="ill"}', values: 0x30}
      - {series: 'riffle_uptime_seconds{instance="well"}', values: 0+60x30}
      - {series: 'riffle_uptime_seconds{instance="ill"}', values: 60 1 60 1 60 1 60+60x24}
      - {series: 'riffle_ingestion_held{instance="well"}', values: 0x18 1 1}
      - {series: 'riffle_ingestion_held{instance="ill"}', values: 1x30}
      - {series: 'riffle_source_state{instance="well", state="reading"}', values: 1x30}
      - {series: 'riffle_source_state{instance="ill", state="waiting"}', values: 1x30}
      - {series: 'riffle_partition_messages_total{instance="well", partition="0"}', values: 0+6000x30}
      - {series: 'riffle_partition_lag_messages{instance="well", partition="0"}', values: 500x30}
      - {series: 'riffle_partition_messages_total{instance="ill", partition="0"}', values: 0+6000x30}
      - {series: 'riffle_partition_lag_messages{instance="ill", partition="0"}', values: 50000x30}
      - {series: 'riffle_partition_lost_offsets_total{instance="well"}', values: 9x30}
      - {series: 'riffle_partition_lost_offsets_total{instance="ill"}', values: 0x10 9x19}
      - {series: 'riffle_table_rows{instance="well", database="system", table="dead_letter_queue"}', values: 9x10 0x19}
      - {series: 'riffle_table_rows{instance="ill", database="system", table="dead_letter_queue"}', values: 0x10 1x19}
      - {series: 'riffle_output_waiting_messages{instance="well"}', values: 5x30}
      - {series: 'riffle_output_messages_total{instance="well"}', values: 0+5x30}
      - {series: 'riffle_output_waiting_messages{instance="ill"}', values: 5x30}
      - {series: 'riffle_output_messages_total{instance="ill"}', values: 7x30}
      - {series: 'riffle_outbox_stored_bytes{instance="well"}', values: 10x30}
      - {series: 'riffle_outbox_limit_bytes{instance="well"}', values: 100x30}
      - {series: 'riffle_outbox_stored_bytes{instance="ill"}', values: 60x30}
      - {series: 'riffle_outbox_limit_bytes{instance="ill"}', values: 100x30}
      - {series: 'riffle_commit_duration_seconds_bucket{instance="well", le="1"}', values: 0+60x30}
      - {series: 'riffle_commit_duration_seconds_bucket{instance="well", le="+Inf"}', values: 0+60x30}
      - {series: 'riffle_commit_duration_seconds_bucket{instance="ill", le="1"}', values: 0x30}
      - {series: 'riffle_commit_duration_seconds_bucket{instance="ill", le="5"}', values: 0+20x30}
      - {series: 'riffle_commit_duration_seconds_bucket{instance="ill", le="+Inf"}', values: 0+20x30}
      - {series: 'riffle_memory_used_bytes{instance="well"}', values: 50x30}
      - {series: 'riffle_memory_limit_bytes{instance="well"}', values: 100x30}
      - {series: 'riffle_memory_used_bytes{instance="ill"}', values: 90x30}
      - {series: 'riffle_memory_limit_bytes{instance="ill"}', values: 100x30}
      - {series: 'riffle_last_reload_refused{instance="well"}', values: 1x5 0x24}
      - {series: 'riffle_last_reload_refused{instance="ill"}', values: 1x30}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="ill"}', value: 12}]

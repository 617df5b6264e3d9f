# promtool test rules alerts.test.yml
# A case is named after its alert. Each check lists all that fires then: without exp_samples, nothing may.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: MetricsAbsent, when scrapes fail and when there are none
    interval: 1m
    input_series:
      - {series: 'up{job="bundwall"}', values: 1 0 1 0 0 1 stale}
    promql_expr_test:
      - {expr: &all 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 1m}
      - {expr: *all, eval_time: 4m, exp_samples: [{labels: '{alertname="MetricsAbsent"}', value: 1}]}
      - {expr: *all, eval_time: 5m}
      - {expr: *all, eval_time: 8m, exp_samples: [{labels: '{alertname="MetricsAbsent"}', value: 1}]}

  - name: BlockedAttempt, for an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_blocked_packets_total{kind="attempt"}', values: 0x90 1x120}
    promql_expr_test:
      - expr: &others count by (alertname) (ALERTS{alertstate="firing", alertname!="MetricsAbsent"})
        eval_time: 90m
      - {expr: *others, eval_time: 91m, exp_samples: [{labels: '{alertname="BlockedAttempt"}', value: 1}]}
      - {expr: *others, eval_time: 150m, exp_samples: [{labels: '{alertname="BlockedAttempt"}', value: 1}]}
      - {expr: *others, eval_time: 152m}

  - name: BlockedAttempt, made before the first scrape
    interval: 1m
    input_series:
      - {series: 'bundwall_blocked_packets_total{kind="attempt"}', values: 1x90}
    promql_expr_test:
      - {expr: *others, eval_time: 1m, exp_samples: [{labels: '{alertname="BlockedAttempt"}', value: 1}]}
      - {expr: *others, eval_time: 61m}

  - name: BlockedAttempt, not again after a night switched off
    interval: 1m
    input_series:
      - {series: 'bundwall_blocked_packets_total{kind="attempt"}', values: 1x70 _x600 1x10 2x10}
    promql_expr_test:
      - {expr: *others, eval_time: 675m}
      - {expr: *others, eval_time: 685m, exp_samples: [{labels: '{alertname="BlockedAttempt"}', value: 1}]}

  - name: BlockedAttempt, never for a drill
    interval: 1m
    input_series:
      - {series: 'bundwall_blocked_packets_total{kind="attempt"}', values: 0x10}
      - {series: 'bundwall_blocked_packets_total{kind="drill"}', values: 0+1x10}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}

  - name: WallViolated
    interval: 1m
    input_series:
      - {series: 'bundwall_wall_state{state="AIR_GAPPED"}', values: 1x4 0x4}
      - {series: 'bundwall_wall_state{state="VIOLATED"}', values: 0x4 1x4}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 5m, exp_samples: [{labels: '{alertname="WallViolated"}', value: 1}]}

  - name: WallUnverified
    interval: 1m
    input_series:
      - {series: 'bundwall_wall_state{state="AIR_GAPPED"}', values: 1x4 0x4}
      - {series: 'bundwall_wall_state{state="UNVERIFIED"}', values: 0x4 1x4}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 5m, exp_samples: [{labels: '{alertname="WallUnverified"}', value: 1}]}

  - name: VllmDown, but not while it starts
    interval: 1m
    input_series:
      - {series: 'bundwall_vllm_up{server="local"}', values: 0x10 1x5 0x20}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 34m, exp_samples: [{labels: '{alertname="VllmDown"}', value: 1}]}

  - name: ServiceDown, not for a restart
    interval: 1m
    input_series:
      - {series: 'bundwall_service_up{service="intake"}', values: 1 0 1 0x4}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m}
      - {expr: *others, eval_time: 4m, exp_samples: [{labels: '{alertname="ServiceDown"}', value: 1}]}

  - name: ServiceRestarting, not for one restart
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="bundwall"}', values: 1x4 2x4 3 4}
    promql_expr_test:
      - {expr: *others, eval_time: 9m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="ServiceRestarting"}', value: 1}]}

  - name: InternalErrors, for 15 minutes
    interval: 1m
    input_series:
      - {series: 'bundwall_internal_errors_total', values: 0x10 1x120}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="InternalErrors"}', value: 1}]}
      - {expr: *others, eval_time: 30m}

  - name: CallsFailing, counted once, at the gateway
    interval: 1m
    input_series:
      - {series: 'bundwall_call_failures_total{service="gateway"}', values: 0x10 1x10 7x5}
      - {series: 'bundwall_call_failures_total{service="workflow"}', values: 0+2x30}
    promql_expr_test:
      - {expr: *others, eval_time: 15m}
      - {expr: *others, eval_time: 23m, exp_samples: [{labels: '{alertname="CallsFailing"}', value: 1}]}

  - name: QueueStuck, not while it drains
    interval: 1m
    input_series:
      - {series: 'bundwall_queue_waiting{queue="tasks"}', values: 5x25 0 5x40}
    promql_expr_test:
      - {expr: *others, eval_time: 50m}
      - {expr: *others, eval_time: 58m, exp_samples: [{labels: '{alertname="QueueStuck"}', value: 1}]}

  - name: LedgerDamaged
    interval: 1m
    input_series:
      - {series: 'bundwall_ledger_damaged', values: 0 1 0}
    promql_expr_test:
      - {expr: *others, eval_time: 0m}
      - {expr: *others, eval_time: 1m, exp_samples: [{labels: '{alertname="LedgerDamaged"}', value: 1}]}
      - {expr: *others, eval_time: 2m}

  - name: OutboxStuck, not while it is only busy
    interval: 1m
    input_series:
      - {series: 'bundwall_outbox_oldest_seconds', values: 1x10 60+60x3}
    promql_expr_test:
      - {expr: *others, eval_time: 11m}
      - {expr: *others, eval_time: 13m, exp_samples: [{labels: '{alertname="OutboxStuck"}', value: 1}]}

  - name: StoredFileCorrupt, for an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_artifact_corrupt_reads_total', values: 0x10 1x120}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="StoredFileCorrupt"}', value: 1}]}
      - {expr: *others, eval_time: 75m}

  - name: CertificateEnding, and not where nothing faces the plant
    interval: 1m
    input_series:
      - {series: 'bundwall_server_certificate_expiry_seconds', values: 0x5 1815000x20}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 9m}
      - {expr: *others, eval_time: 12m, exp_samples: [{labels: '{alertname="CertificateEnding"}', value: 1}]}

  - name: SandboxMissing, for a quarter of an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_sandbox_not_run_total', values: 0x10 1x30}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="SandboxMissing"}', value: 1}]}
      - {expr: *others, eval_time: 30m}

  - name: DiskNearlyFull
    interval: 1m
    input_series:
      - {series: 'bundwall_disk_bytes{kind="free"}', values: 11e9x10 9e9x10}
      - {series: 'bundwall_disk_bytes{kind="total"}', values: 100e9x21}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 17m, exp_samples: [{labels: '{alertname="DiskNearlyFull"}', value: 1}]}

  - name: ReadingBelowMinimum, for an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_below_minimum_total', values: 0x10 1x120}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="ReadingBelowMinimum"}', value: 1}]}
      - {expr: *others, eval_time: 75m}

  - name: ReadingBelowMinimum, not for a restart
    interval: 1m
    input_series:
      - {series: 'bundwall_below_minimum_total', values: 3x10 0x10}
    promql_expr_test:
      - {expr: *others, eval_time: 15m}

  - name: RulebookStale, for an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_stale_rule_checks_total', values: 0x10 1x120}
    promql_expr_test:
      - {expr: *others, eval_time: 10m}
      - {expr: *others, eval_time: 11m, exp_samples: [{labels: '{alertname="RulebookStale"}', value: 1}]}
      - {expr: *others, eval_time: 75m}

  - name: ServiceStalled, after a hang and not after a restart
    interval: 5s
    input_series:
      - {series: 'bundwall_service_up', values: 1x20 0x1 1x40 0x9 1x250}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 7m, exp_samples: [{labels: '{alertname="ServiceStalled"}', value: 1}]}
      - {expr: *others, eval_time: 23m}

  - name: ServiceStalled, while scrapes time out
    interval: 5s
    input_series:
      - {series: 'scrape_duration_seconds{job="bundwall"}', values: 0.1x60 5x9 0.1x250}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 7m, exp_samples: [{labels: '{alertname="ServiceStalled"}', value: 1}]}
      - {expr: *others, eval_time: 23m}

  - name: ModelDamaged, until it is installed again
    interval: 1m
    input_series:
      - {series: 'bundwall_models_damaged', values: 0 0 1 1 0}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m, exp_samples: [{labels: '{alertname="ModelDamaged"}', value: 1}]}
      - {expr: *others, eval_time: 4m}

  - name: StoreDamaged, until a restart on a sound store
    interval: 1m
    input_series:
      - {series: 'bundwall_store_damaged', values: 0 0 1 1 0}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m, exp_samples: [{labels: '{alertname="StoreDamaged"}', value: 1}]}
      - {expr: *others, eval_time: 4m}

  - name: IndexRebuilt, for an hour
    interval: 1m
    input_series:
      - {series: 'bundwall_index_rebuilt_seconds', values: 0 0 100x70}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m, exp_samples: [{labels: '{alertname="IndexRebuilt"}', value: 1}]}
      - {expr: *others, eval_time: 63m}

  - name: ClockJumped, until it is acknowledged
    interval: 1m
    input_series:
      - {series: 'bundwall_clock_jumps', values: 0 0 1 1 0}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m, exp_samples: [{labels: '{alertname="ClockJumped"}', value: 1}]}
      - {expr: *others, eval_time: 4m}

  - name: DiskFull, at once
    interval: 1m
    input_series:
      - {series: 'bundwall_disk_bytes{kind="free"}', values: 1e9 1e9 4096 0 1e9}
    promql_expr_test:
      - {expr: *others, eval_time: 1m}
      - {expr: *others, eval_time: 2m, exp_samples: [{labels: '{alertname="DiskFull"}', value: 1}]}
      - {expr: *others, eval_time: 4m}

  - name: BackupOverdue, until the next backup
    interval: 1m
    input_series:
      - {series: 'bundwall_backup_age_seconds', values: 172500+60x10 0x5}
    promql_expr_test:
      - {expr: *others, eval_time: 4m}
      - {expr: *others, eval_time: 8m, exp_samples: [{labels: '{alertname="BackupOverdue"}', value: 1}]}
      - {expr: *others, eval_time: 13m}

  - name: SweepFailing, not for a short outage
    interval: 1m
    input_series:
      - {series: 'bundwall_sweep_failures_total', values: 0+1x5 5x40 5+1x60}
    promql_expr_test:
      - {expr: *others, eval_time: 40m}
      - {expr: *others, eval_time: 90m, exp_samples: [{labels: '{alertname="SweepFailing"}', value: 1}]}

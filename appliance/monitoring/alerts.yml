# Every alert has a summary and a remedy, and in alerts.test.yml a case that fires it and one that does not.
groups:
  - name: wall
    rules:
      - alert: BlockedAttempt
        # Not increase(), which misses an attempt made before the first scrape or while Prometheus was off.
        expr: >-
          bundwall_blocked_packets_total{kind="attempt"}
          > (last_over_time(bundwall_blocked_packets_total[7d] offset 1h) or 0 * bundwall_blocked_packets_total)
        labels: {severity: critical}
        annotations:
          summary: Something tried to reach the network in the last hour, and was stopped.
          remedy: "`bundwall sovereignty` shows the service, destination and port. Find out why it tried."

      - alert: WallViolated
        expr: bundwall_wall_state{state="VIOLATED"} == 1
        labels: {severity: critical}
        annotations:
          summary: The firewall or a namespace was changed. New work and approvals are refused.
          remedy: Read `bundwall sovereignty`, put the wall right, then run `bundwall sovereignty acknowledge`.

      - alert: WallUnverified
        expr: bundwall_wall_state{state="UNVERIFIED"} == 1
        labels: {severity: critical}
        annotations:
          summary: The firewall was not watched for a time, or the appliance runs without it.
          remedy: Read `bundwall sovereignty`, account for the gap, then run `bundwall sovereignty acknowledge`.

  - name: services
    rules:
      - alert: MetricsAbsent
        expr: absent(up{job="bundwall"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot read the gateway's metrics, so no other alert can fire.
          remedy: Run `bundwall status`, and check that prometheus.yml names the metrics address that it shows.

      - alert: VllmDown
        expr: bundwall_vllm_up == 0
        for: 15m  # A start takes minutes.
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.server }} vLLM does not answer, so smaller models on the CPU take its calls.
          remedy: "`bundwall models list` says why, and `bundwall doctor` checks the driver."

      - alert: ServiceDown
        expr: bundwall_service_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.service }} service has not answered for a minute.
          remedy: Run `bundwall status`, and read that service's log.

      - alert: ServiceStalled
        # The watchdog may end a hang before ServiceDown fires. A hung gateway makes scrapes time out.
        expr: >-
          min_over_time(
          (max_over_time(bundwall_service_up[30s]) and count_over_time(bundwall_service_up[30s]) >= 5)[15m:5s]
          ) == 0 and bundwall_service_up == 1
          or max_over_time(min_over_time(scrape_duration_seconds{job="bundwall"}[30s])[15m:5s]) > 4.5
        labels: {severity: warning}
        annotations:
          summary: The {{ or $labels.service "gateway" }} service was silent for half a minute or more.
          remedy: A service that hangs is killed and started again. Read its log, and check the memory and disk.

      - alert: ModelDamaged
        expr: bundwall_models_damaged > 0
        labels: {severity: critical}
        annotations:
          summary: A model's files have changed, so it is not used.
          remedy: "`bundwall doctor` names it, and the command that installs it again. Check the disk."

      - alert: ServiceRestarting
        expr: changes(process_start_time_seconds{job="bundwall"}[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.service }} service has started three times or more in 15 minutes.
          remedy: Read that service's log for the reason, and check its memory.

      - alert: InternalErrors
        expr: increase(bundwall_internal_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.service }} service met an unforeseen error.
          remedy: Search that service's log for "unforeseen error", and follow the trace id on that line.

      - alert: CallsFailing
        expr: increase(bundwall_call_failures_total{service="gateway"}[10m]) >= 5
        labels: {severity: warning}
        annotations:
          summary: Five or more requests failed in ten minutes through no fault of the user.
          remedy: Run `bundwall status`. The gateway's log has each request's outcome and trace id.

      - alert: QueueStuck
        expr: bundwall_queue_waiting > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.queue }} queue has not been empty for half an hour.
          remedy: See `bundwall tasks list`. Cancel what is not needed, or give the appliance more cores.

  - name: records
    rules:
      - alert: LedgerDamaged
        expr: bundwall_ledger_damaged == 1
        labels: {severity: critical}
        annotations:
          summary: The ledger fails its audit and signs nothing.
          remedy: Run `bundwall audit verify`. Keep the damaged file as evidence, and restore a backup.

      - alert: StoreDamaged
        expr: bundwall_store_damaged == 1
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.service }} service's store is damaged.
          remedy: Stop the appliance, keep the state folder, check the disk, and restore a backup.

      - alert: IndexRebuilt
        expr: time() - (bundwall_index_rebuilt_seconds > 0) < 3600
        labels: {severity: warning}
        annotations:
          summary: The search index was found damaged in the last hour, and is made anew from the documents.
          remedy: Nothing is lost. Check the disk, and run `bundwall doctor`.

      - alert: ClockJumped
        expr: bundwall_clock_jumps > 0
        labels: {severity: critical}
        annotations:
          summary: The clock jumped by over five minutes. New work and approvals are refused.
          remedy: Set the clock right, check its battery and time source, then run `bundwall sovereignty acknowledge`.

      - alert: OutboxStuck
        expr: bundwall_outbox_oldest_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: Entries from {{ $labels.service }} have waited over two minutes for the ledger.
          remedy: Nothing is lost. Check the ledger with `bundwall status`, and the disk's free space.

      - alert: StoredFileCorrupt
        expr: increase(bundwall_artifact_corrupt_reads_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: A stored file has changed or gone.
          remedy: "`bundwall doctor` names the files. Check the disk, and put back a sound copy of each."

      - alert: CertificateEnding
        expr: (bundwall_server_certificate_expiry_seconds > 0) - time() < 21 * 86400
        labels: {severity: warning}
        annotations:
          summary: The certificate that the plant sees ends within three weeks.
          remedy: Give a new one with `bundwall clients trust`. The appliance's own renews itself unless the disk is full.

      - alert: SandboxMissing
        expr: increase(bundwall_sandbox_not_run_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Code was not run, because no sandbox could be made.
          remedy: Run `bundwall doctor`.

      - alert: DiskFull
        expr: bundwall_disk_bytes{kind="free"} < 10e6
        labels: {severity: critical}
        annotations:
          summary: The state volume is full. New work is refused, and running tasks wait.
          remedy: Free some space or grow the volume. Delete nothing from the state folder but its logs.

      - alert: DiskNearlyFull
        expr: bundwall_disk_bytes{kind="free"} / ignoring (kind) bundwall_disk_bytes{kind="total"} < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Less than a tenth of the state volume is free.
          remedy: Free some space or grow the volume. On a full disk, new work is refused.

      - alert: BackupOverdue
        expr: bundwall_backup_age_seconds > 2 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: No backup has been finished for two days.
          remedy: Run `bundwall backup`, and find out why the nightly one did not.

      - alert: SweepFailing
        expr: increase(bundwall_sweep_failures_total[10m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: What is erased or past its retention has not yet left the disk.
          remedy: The service's log says what the sweep waits for. Rewriting a store needs twice its size free.

  - name: plant
    rules:
      - alert: ReadingBelowMinimum
        expr: increase(bundwall_below_minimum_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: A report in the last hour has a reading at or below the required thickness.
          remedy: Find it with `bundwall tasks list`, and tell the inspection engineer now. Do not wait for approval.

      - alert: RulebookStale
        expr: increase(bundwall_stale_rule_checks_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A confirmed rule cites a procedure that is no longer in force.
          remedy: An engineer runs `bundwall rules draft`, then `bundwall rules confirm`.

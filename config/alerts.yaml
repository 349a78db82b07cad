# Prometheus alert rules. docs/operations.md has a runbook section for each, and alerts_test.yaml tests them.
#
# A gauge vanishes when its database or its process cannot be asked, which would clear its alert. So the alerts read
# two recorded series, which keep each gauge's last value until the service answers again. Their label `gauge` is its name.
# Add your own rule on `up`: a service that was never scraped fires none of these.
# Prometheus forgets the last values if it is itself down for over five minutes. To make it forget a retired or renamed
# service, add service!="OLD NAME" for a minute to the three selectors by which the recording rules read themselves.
groups:
  - name: millrace
    interval: 30s # must stay under Prometheus's lookback of 5m, since the recorded series read themselves
    rules:
      # These are the same in every replica, so one that reads the database is enough.
      # When no process is left to say so, the service's consumers count as down.
      - record: millrace:database:last_known
        expr: |
          max by (service, gauge, consumer, topic, schedule, kind, other_service, loop) (label_replace(
            {__name__=~"millrace_outbox_alarm|millrace_inbox_blocked|millrace_inbox_missing|millrace_inbox_late|millrace_consumer_up|millrace_consumer_paused|millrace_consumer_behind|millrace_consumer_never_written|millrace_runs_failed|millrace_runs_overdue_seconds|millrace_schedule_overdue_seconds|millrace_warning"},
            "gauge", "$1", "__name__", "(.+)"))
          or (0 * millrace:database:last_known{gauge="millrace_consumer_up"} unless on (service) millrace_database_up)
          or (millrace:database:last_known unless on (service) millrace_database_up == 1)

      # These describe one process, so the worst replica counts.
      - record: millrace:process:last_known
        expr: |
          max by (service, gauge, loop) (label_replace(
            {__name__=~"millrace_forwarder_paused|millrace_stalled"}, "gauge", "$1", "__name__", "(.+)"))
          or min by (service, gauge) (label_replace(millrace_database_up, "gauge", "$1", "__name__", "(.+)"))
          or (millrace:process:last_known unless on (service) millrace_database_up)

      - alert: MillraceOutboxStuck
        expr: max by (service) (millrace:database:last_known{gauge="millrace_outbox_alarm"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has an event pending or overdue for longer than forwarder.alarm_age. See millrace outbox list and millrace delayed list."
          runbook: docs/operations.md#millraceoutboxstuck

      - alert: MillraceEventParked
        expr: max by (service) (millrace:database:last_known{gauge="millrace_inbox_blocked"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} aggregates held up by a parked event."
          runbook: docs/operations.md#millraceeventparked

      - alert: MillraceEventsMissing
        expr: max by (service, consumer, topic, other_service) (millrace:database:last_known{gauge="millrace_inbox_missing"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.consumer }} of {{ $labels.service }} waits for {{ $value }} missing events of {{ $labels.topic }}. Run millrace outbox replay on {{ $labels.other_service }}."
          runbook: docs/operations.md#millraceeventsmissing

      - alert: MillraceEventLate
        expr: max by (service) (millrace:database:last_known{gauge="millrace_inbox_late"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has set aside {{ $value }} events that came after later ones."
          runbook: docs/operations.md#millraceeventlate

      - alert: MillraceConsumerDown
        expr: |
          max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_consumer_up"}) == 0
          unless on (service, consumer, topic) millrace:database:last_known{gauge="millrace_consumer_paused"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No process of {{ $labels.service }} is consuming {{ $labels.topic }} as {{ $labels.consumer }}."
          runbook: docs/operations.md#millraceconsumerdown

      - alert: MillraceConsumerBehind
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_consumer_behind"}) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "An event of {{ $labels.topic }} has waited for {{ $labels.consumer }} of {{ $labels.service }} for longer than inbox.alarm_age."
          runbook: docs/operations.md#millraceconsumerbehind

      - alert: MillraceTopicNeverWritten
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_consumer_never_written"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.consumer }} of {{ $labels.service }} consumes {{ $labels.topic }}, which has never held a record."
          runbook: docs/operations.md#millracetopicneverwritten

      - alert: MillraceDatabaseDown
        expr: max by (service) (millrace:process:last_known{gauge="millrace_database_up"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A replica of {{ $labels.service }} cannot read its database."
          runbook: docs/operations.md#millracedatabasedown

      - alert: MillraceKafkaUnreachable
        expr: max by (service) (millrace:process:last_known{gauge="millrace_forwarder_paused"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A forwarder of {{ $labels.service }} cannot reach Kafka."
          runbook: docs/operations.md#millracekafkaunreachable

      - alert: MillraceRunFailed
        expr: max by (service) (millrace:database:last_known{gauge="millrace_runs_failed"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} runs that have failed for good."
          runbook: docs/operations.md#millracerunfailed

      - alert: MillraceRunsOverdue
        expr: max by (service) (millrace:database:last_known{gauge="millrace_runs_overdue_seconds"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.service }} has waited {{ $value | humanizeDuration }} for a worker."
          runbook: docs/operations.md#millracerunsoverdue

      - alert: MillraceCompensationOwed
        expr: max by (service, loop) (millrace:database:last_known{gauge="millrace_warning", kind="hook_owed"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The OnFailure of the job {{ $labels.loop }} of {{ $labels.service }} has not committed for a run that failed."
          runbook: docs/operations.md#millracecompensationowed

      - alert: MillraceRunsFailing
        expr: max by (service, loop) (millrace:database:last_known{gauge="millrace_warning", kind="runs_failing"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Runs of the job {{ $labels.loop }} of {{ $labels.service }} keep failing."
          runbook: docs/operations.md#millracerunsfailing

      - alert: MillraceRunsDeferred
        expr: max by (service, loop) (millrace:database:last_known{gauge="millrace_warning", kind="runs_deferred"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "RetryAfter has put off a run of the job {{ $labels.loop }} of {{ $labels.service }} for over an hour."
          runbook: docs/operations.md#millracerunsdeferred

      - alert: MillraceScheduleOverdue
        expr: max by (service, schedule) (millrace:database:last_known{gauge="millrace_schedule_overdue_seconds"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The schedule {{ $labels.schedule }} of {{ $labels.service }} is {{ $value | humanizeDuration }} late."
          runbook: docs/operations.md#millracescheduleoverdue

      - alert: MillraceRecordsDropped
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_warning", kind="records_dropped"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "Kafka dropped records of {{ $labels.topic }} before {{ $labels.consumer }} of {{ $labels.service }} had handled them."
          runbook: docs/operations.md#millracerecordsdropped

      - alert: MillraceTopicReplaced
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_warning", kind="topic_replaced"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "The topic {{ $labels.topic }} was made again or cut short under {{ $labels.consumer }} of {{ $labels.service }}."
          runbook: docs/operations.md#millracetopicreplaced

      - alert: MillraceGroupShared
        expr: max by (service, other_service, consumer, topic) (millrace:database:last_known{gauge="millrace_warning", kind="shared_group"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} and {{ $labels.other_service }} each get only some of the events of {{ $labels.topic }}."
          runbook: docs/operations.md#millracegroupshared

      - alert: MillraceOffsetsMoved
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_warning", kind="offsets_moved"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.consumer }} of {{ $labels.service }} waits, since another program has moved its offsets in {{ $labels.topic }}."
          runbook: docs/operations.md#millraceoffsetsmoved

      - alert: MillraceTopicCompacted
        expr: max by (service, consumer, topic) (millrace:database:last_known{gauge="millrace_warning", kind="topic_compacted"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "The topic {{ $labels.topic }} is compacted, so {{ $labels.consumer }} of {{ $labels.service }} may miss events."
          runbook: docs/operations.md#millracetopiccompacted

      - alert: MillraceSchemaShared
        expr: max by (service, other_service) (millrace:database:last_known{gauge="millrace_warning", kind="shared_schema"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} and {{ $labels.other_service }} use the same tables."
          runbook: docs/operations.md#millraceschemashared

      - alert: MillraceStalled
        expr: max by (service, loop) (millrace:process:last_known{gauge="millrace_stalled"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "In {{ $labels.service }}, the loop {{ $labels.loop }} keeps failing."
          runbook: docs/operations.md#millracestalled

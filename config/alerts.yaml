# Prometheus alert rules. docs/operations.md has a runbook section for each.
#
# Figures from the database are the same in every replica, hence max by (service).
# Add your own rule on `up`: a service that is not scraped fires none of these.
groups:
  - name: millrace
    rules:
      - alert: MillraceOutboxStuck
        expr: max by (service) (millrace_outbox_alarm) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has an event pending for longer than forwarder.alarm_age."
          runbook: docs/operations.md#millraceoutboxstuck

      - alert: MillraceEventParked
        expr: max by (service) (millrace_inbox_blocked) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} aggregates held up by a parked event."
          runbook: docs/operations.md#millraceeventparked

      - alert: MillraceDatabaseDown
        expr: min by (service) (millrace_database_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A replica of {{ $labels.service }} cannot read its database."
          runbook: docs/operations.md#millracedatabasedown

      - alert: MillraceKafkaUnreachable
        expr: max by (service) (millrace_forwarder_paused) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A forwarder of {{ $labels.service }} cannot reach Kafka."
          runbook: docs/operations.md#millracekafkaunreachable

      - alert: MillraceRunFailed
        expr: max by (service) (millrace_runs_failed) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has {{ $value }} runs that have failed for good."
          runbook: docs/operations.md#millracerunfailed

      - alert: MillraceRunsOverdue
        expr: max by (service) (millrace_runs_overdue_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.service }} has waited {{ $value | humanizeDuration }} for a worker."
          runbook: docs/operations.md#millracerunsoverdue

      - alert: MillraceScheduleOverdue
        expr: max by (service, schedule) (millrace_schedule_overdue_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The schedule {{ $labels.schedule }} of {{ $labels.service }} is {{ $value | humanizeDuration }} late."
          runbook: docs/operations.md#millracescheduleoverdue

      - alert: MillraceRecordsDropped
        expr: max by (service, consumer, topic) (millrace_warning{kind="records_dropped"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "Kafka dropped records of {{ $labels.topic }} before {{ $labels.consumer }} of {{ $labels.service }} had handled them."
          runbook: docs/operations.md#millracerecordsdropped

      - alert: MillraceTopicReplaced
        expr: max by (service, consumer, topic) (millrace_warning{kind="topic_replaced"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "The topic {{ $labels.topic }} was made again or cut short under {{ $labels.consumer }} of {{ $labels.service }}."
          runbook: docs/operations.md#millracetopicreplaced

      - alert: MillraceGroupShared
        expr: max by (service, other_service, consumer, topic) (millrace_warning{kind="shared_group"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} and {{ $labels.other_service }} each get only some of the events of {{ $labels.topic }}."
          runbook: docs/operations.md#millracegroupshared

      - alert: MillraceSchemaShared
        expr: max by (service, other_service) (millrace_warning{kind="shared_schema"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} and {{ $labels.other_service }} use the same tables."
          runbook: docs/operations.md#millraceschemashared

      - alert: MillraceStalled
        expr: max by (service, loop) (millrace_stalled) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "In {{ $labels.service }}, the loop {{ $labels.loop }} keeps failing."
          runbook: docs/operations.md#millracestalled

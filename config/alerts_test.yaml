# Run with `promtool test rules config/alerts_test.yaml`. A value lasts a minute, and `1x9` is ten of them.
rule_files: [alerts.yaml]
evaluation_interval: 30s

tests:
  # The first tests share a story. The trouble starts at 5m. The database is down from 15m, and no process
  # answers from 25m. One is back at 35m, but without its database. At 45m all is well.
  - name: MillraceOutboxStuck lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - &outages
        series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x14 0x9 stale _x9 0x9 1x4
      - series: 'millrace_outbox_alarm{service="lending", instance="a"}'
        values: 0x4 1x9 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceOutboxStuck, eval_time: 5m, exp_alerts: []}
      - alertname: MillraceOutboxStuck
        eval_time: 14m
        exp_alerts: &outboxStuck
          - exp_labels: {severity: critical, service: lending}
            exp_annotations:
              summary: lending has an event pending or overdue for longer than forwarder.alarm_age. See millrace outbox list and millrace delayed list.
              runbook: docs/operations.md#millraceoutboxstuck
      - {alertname: MillraceOutboxStuck, eval_time: 24m, exp_alerts: *outboxStuck}
      - {alertname: MillraceOutboxStuck, eval_time: 34m, exp_alerts: *outboxStuck}
      - {alertname: MillraceOutboxStuck, eval_time: 44m, exp_alerts: *outboxStuck}
      - {alertname: MillraceOutboxStuck, eval_time: 45m, exp_alerts: []}

  - name: MillraceEventParked lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_inbox_blocked{service="lending", instance="a"}'
        values: 0x4 3x9 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceEventParked, eval_time: 6m, exp_alerts: []}
      - alertname: MillraceEventParked
        eval_time: 14m
        exp_alerts: &eventParked
          - exp_labels: {severity: critical, service: lending}
            exp_annotations:
              summary: lending has 3 aggregates held up by a parked event.
              runbook: docs/operations.md#millraceeventparked
      - {alertname: MillraceEventParked, eval_time: 24m, exp_alerts: *eventParked}
      - {alertname: MillraceEventParked, eval_time: 34m, exp_alerts: *eventParked}
      - {alertname: MillraceEventParked, eval_time: 44m, exp_alerts: *eventParked}
      - {alertname: MillraceEventParked, eval_time: 45m, exp_alerts: []}

  - name: MillraceEventsMissing and MillraceEventLate last through outages, and clear when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_inbox_missing{service="lending", instance="a", consumer="ledger", topic="loans", other_service="origination"}'
        values: _x5 3x9 stale
      - series: 'millrace_inbox_late{service="lending", instance="a"}'
        values: 0x4 2x9 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceEventsMissing, eval_time: 6m, exp_alerts: []}
      - alertname: MillraceEventsMissing
        eval_time: 14m
        exp_alerts: &eventsMissing
          - exp_labels: {severity: critical, service: lending, consumer: ledger, topic: loans, other_service: origination}
            exp_annotations:
              summary: ledger of lending waits for 3 missing events of loans. Run millrace outbox replay on origination.
              runbook: docs/operations.md#millraceeventsmissing
      - {alertname: MillraceEventsMissing, eval_time: 44m, exp_alerts: *eventsMissing}
      - {alertname: MillraceEventsMissing, eval_time: 45m, exp_alerts: []}
      - {alertname: MillraceEventLate, eval_time: 6m, exp_alerts: []}
      - alertname: MillraceEventLate
        eval_time: 44m
        exp_alerts:
          - exp_labels: {severity: warning, service: lending}
            exp_annotations:
              summary: lending has set aside 2 events that came after later ones.
              runbook: docs/operations.md#millraceeventlate
      - {alertname: MillraceEventLate, eval_time: 45m, exp_alerts: []}

  - name: MillraceConsumerDown lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_consumer_up{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 1x4 0x9 stale _x29 1x4
    alert_rule_test:
      - {alertname: MillraceConsumerDown, eval_time: 6m, exp_alerts: []}
      - alertname: MillraceConsumerDown
        eval_time: 14m
        exp_alerts: &consumerDown
          - exp_labels: {severity: critical, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: No process of lending is consuming loans as ledger.
              runbook: docs/operations.md#millraceconsumerdown
      - {alertname: MillraceConsumerDown, eval_time: 24m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 34m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 44m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 45m, exp_alerts: []}

  - name: MillraceConsumerBehind lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_consumer_behind{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 0x4 1x9 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceConsumerBehind, eval_time: 5m, exp_alerts: []}
      - alertname: MillraceConsumerBehind
        eval_time: 14m
        exp_alerts: &consumerBehind
          - exp_labels: {severity: warning, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: An event of loans has waited for ledger of lending for longer than inbox.alarm_age.
              runbook: docs/operations.md#millraceconsumerbehind
      - {alertname: MillraceConsumerBehind, eval_time: 24m, exp_alerts: *consumerBehind}
      - {alertname: MillraceConsumerBehind, eval_time: 34m, exp_alerts: *consumerBehind}
      - {alertname: MillraceConsumerBehind, eval_time: 44m, exp_alerts: *consumerBehind}
      - {alertname: MillraceConsumerBehind, eval_time: 45m, exp_alerts: []}

  - name: MillraceTopicNeverWritten lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_consumer_never_written{service="lending", instance="a", consumer="ledger", topic="laons"}'
        values: 1x14 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceTopicNeverWritten, eval_time: 14m, exp_alerts: []}
      - alertname: MillraceTopicNeverWritten
        eval_time: 44m
        exp_alerts:
          - exp_labels: {severity: warning, service: lending, consumer: ledger, topic: laons}
            exp_annotations:
              summary: ledger of lending consumes laons, which has never held a record.
              runbook: docs/operations.md#millracetopicneverwritten
      - {alertname: MillraceTopicNeverWritten, eval_time: 47m, exp_alerts: []}

  - name: MillraceRunFailed lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_runs_failed{service="lending", instance="a"}'
        values: 0x4 2x9 stale _x29 0x4
    alert_rule_test:
      - {alertname: MillraceRunFailed, eval_time: 5m, exp_alerts: []}
      - alertname: MillraceRunFailed
        eval_time: 14m
        exp_alerts: &runFailed
          - exp_labels: {severity: warning, service: lending}
            exp_annotations:
              summary: lending has 2 runs that have failed for good.
              runbook: docs/operations.md#millracerunfailed
      - {alertname: MillraceRunFailed, eval_time: 24m, exp_alerts: *runFailed}
      - {alertname: MillraceRunFailed, eval_time: 34m, exp_alerts: *runFailed}
      - {alertname: MillraceRunFailed, eval_time: 44m, exp_alerts: *runFailed}
      - {alertname: MillraceRunFailed, eval_time: 45m, exp_alerts: []}

  - name: MillraceRunsOverdue lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_runs_overdue_seconds{service="lending", instance="a"}'
        values: 300x4 400x9 stale _x29 300x4
    alert_rule_test:
      - {alertname: MillraceRunsOverdue, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceRunsOverdue
        eval_time: 14m
        exp_alerts: &runsOverdue
          - exp_labels: {severity: warning, service: lending}
            exp_annotations:
              summary: A run of lending has waited 6m 40s for a worker.
              runbook: docs/operations.md#millracerunsoverdue
      - {alertname: MillraceRunsOverdue, eval_time: 24m, exp_alerts: *runsOverdue}
      - {alertname: MillraceRunsOverdue, eval_time: 34m, exp_alerts: *runsOverdue}
      - {alertname: MillraceRunsOverdue, eval_time: 44m, exp_alerts: *runsOverdue}
      - {alertname: MillraceRunsOverdue, eval_time: 45m, exp_alerts: []}

  - name: MillraceScheduleOverdue lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_schedule_overdue_seconds{service="lending", instance="a", schedule="nightly"}'
        values: 300x4 400x9 stale _x29 300x4
    alert_rule_test:
      - {alertname: MillraceScheduleOverdue, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceScheduleOverdue
        eval_time: 14m
        exp_alerts: &scheduleOverdue
          - exp_labels: {severity: warning, service: lending, schedule: nightly}
            exp_annotations:
              summary: The schedule nightly of lending is 6m 40s late.
              runbook: docs/operations.md#millracescheduleoverdue
      - {alertname: MillraceScheduleOverdue, eval_time: 24m, exp_alerts: *scheduleOverdue}
      - {alertname: MillraceScheduleOverdue, eval_time: 34m, exp_alerts: *scheduleOverdue}
      - {alertname: MillraceScheduleOverdue, eval_time: 44m, exp_alerts: *scheduleOverdue}
      - {alertname: MillraceScheduleOverdue, eval_time: 45m, exp_alerts: []}

  - name: MillraceRecordsDropped lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="records_dropped", consumer="ledger", topic="loans"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceRecordsDropped, eval_time: 4m, exp_alerts: []}
      - alertname: MillraceRecordsDropped
        eval_time: 14m
        exp_alerts: &recordsDropped
          - exp_labels: {severity: critical, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: Kafka dropped records of loans before ledger of lending had handled them.
              runbook: docs/operations.md#millracerecordsdropped
      - {alertname: MillraceRecordsDropped, eval_time: 24m, exp_alerts: *recordsDropped}
      - {alertname: MillraceRecordsDropped, eval_time: 34m, exp_alerts: *recordsDropped}
      - {alertname: MillraceRecordsDropped, eval_time: 44m, exp_alerts: *recordsDropped}
      - {alertname: MillraceRecordsDropped, eval_time: 45m, exp_alerts: []}

  - name: MillraceTopicReplaced lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="topic_replaced", consumer="ledger", topic="loans"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceTopicReplaced, eval_time: 4m, exp_alerts: []}
      - alertname: MillraceTopicReplaced
        eval_time: 14m
        exp_alerts: &topicReplaced
          - exp_labels: {severity: warning, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: The topic loans was made again or cut short under ledger of lending.
              runbook: docs/operations.md#millracetopicreplaced
      - {alertname: MillraceTopicReplaced, eval_time: 24m, exp_alerts: *topicReplaced}
      - {alertname: MillraceTopicReplaced, eval_time: 34m, exp_alerts: *topicReplaced}
      - {alertname: MillraceTopicReplaced, eval_time: 44m, exp_alerts: *topicReplaced}
      - {alertname: MillraceTopicReplaced, eval_time: 45m, exp_alerts: []}

  - name: MillraceGroupShared lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="shared_group", other_service="risk", consumer="ledger", topic="loans"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceGroupShared, eval_time: 4m, exp_alerts: []}
      - alertname: MillraceGroupShared
        eval_time: 14m
        exp_alerts: &groupShared
          - exp_labels: {severity: critical, service: lending, other_service: risk, consumer: ledger, topic: loans}
            exp_annotations:
              summary: lending and risk each get only some of the events of loans.
              runbook: docs/operations.md#millracegroupshared
      - {alertname: MillraceGroupShared, eval_time: 24m, exp_alerts: *groupShared}
      - {alertname: MillraceGroupShared, eval_time: 34m, exp_alerts: *groupShared}
      - {alertname: MillraceGroupShared, eval_time: 44m, exp_alerts: *groupShared}
      - {alertname: MillraceGroupShared, eval_time: 45m, exp_alerts: []}

  - name: MillraceOffsetsMoved lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="offsets_moved", consumer="ledger", topic="loans"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceOffsetsMoved, eval_time: 4m, exp_alerts: []}
      - alertname: MillraceOffsetsMoved
        eval_time: 14m
        exp_alerts: &offsetsMoved
          - exp_labels: {severity: critical, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: ledger of lending waits, since another program has moved its offsets in loans.
              runbook: docs/operations.md#millraceoffsetsmoved
      - {alertname: MillraceOffsetsMoved, eval_time: 44m, exp_alerts: *offsetsMoved}
      - {alertname: MillraceOffsetsMoved, eval_time: 45m, exp_alerts: []}

  - name: MillraceTopicCompacted lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="topic_compacted", consumer="ledger", topic="loans"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceTopicCompacted, eval_time: 4m, exp_alerts: []}
      - alertname: MillraceTopicCompacted
        eval_time: 14m
        exp_alerts: &topicCompacted
          - exp_labels: {severity: warning, service: lending, consumer: ledger, topic: loans}
            exp_annotations:
              summary: The topic loans is compacted, so ledger of lending may miss events.
              runbook: docs/operations.md#millracetopiccompacted
      - {alertname: MillraceTopicCompacted, eval_time: 44m, exp_alerts: *topicCompacted}
      - {alertname: MillraceTopicCompacted, eval_time: 45m, exp_alerts: []}

  - name: MillraceSchemaShared lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="shared_schema", other_service="risk"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceSchemaShared, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceSchemaShared
        eval_time: 14m
        exp_alerts: &schemaShared
          - exp_labels: {severity: warning, service: lending, other_service: risk}
            exp_annotations:
              summary: lending and risk use the same tables.
              runbook: docs/operations.md#millraceschemashared
      - {alertname: MillraceSchemaShared, eval_time: 24m, exp_alerts: *schemaShared}
      - {alertname: MillraceSchemaShared, eval_time: 34m, exp_alerts: *schemaShared}
      - {alertname: MillraceSchemaShared, eval_time: 44m, exp_alerts: *schemaShared}
      - {alertname: MillraceSchemaShared, eval_time: 45m, exp_alerts: []}

  - name: MillraceCompensationOwed lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="hook_owed", loop="charge"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceCompensationOwed, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceCompensationOwed
        eval_time: 14m
        exp_alerts: &compensationOwed
          - exp_labels: {severity: critical, service: lending, loop: charge}
            exp_annotations:
              summary: The OnFailure of the job charge of lending has not committed for a run that failed.
              runbook: docs/operations.md#millracecompensationowed
      - {alertname: MillraceCompensationOwed, eval_time: 24m, exp_alerts: *compensationOwed}
      - {alertname: MillraceCompensationOwed, eval_time: 34m, exp_alerts: *compensationOwed}
      - {alertname: MillraceCompensationOwed, eval_time: 44m, exp_alerts: *compensationOwed}
      - {alertname: MillraceCompensationOwed, eval_time: 45m, exp_alerts: []}

  - name: MillraceRunsFailing lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="runs_failing", loop="charge"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceRunsFailing, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceRunsFailing
        eval_time: 14m
        exp_alerts: &runsFailing
          - exp_labels: {severity: warning, service: lending, loop: charge}
            exp_annotations:
              summary: Runs of the job charge of lending keep failing.
              runbook: docs/operations.md#millracerunsfailing
      - {alertname: MillraceRunsFailing, eval_time: 24m, exp_alerts: *runsFailing}
      - {alertname: MillraceRunsFailing, eval_time: 34m, exp_alerts: *runsFailing}
      - {alertname: MillraceRunsFailing, eval_time: 44m, exp_alerts: *runsFailing}
      - {alertname: MillraceRunsFailing, eval_time: 45m, exp_alerts: []}

  - name: MillraceRunsDeferred lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_warning{service="lending", instance="a", kind="runs_deferred", loop="charge"}'
        values: _x5 1x9 stale
    alert_rule_test:
      - {alertname: MillraceRunsDeferred, eval_time: 9m, exp_alerts: []}
      - alertname: MillraceRunsDeferred
        eval_time: 14m
        exp_alerts: &runsDeferred
          - exp_labels: {severity: warning, service: lending, loop: charge}
            exp_annotations:
              summary: RetryAfter has put off a run of the job charge of lending for over an hour.
              runbook: docs/operations.md#millracerunsdeferred
      - {alertname: MillraceRunsDeferred, eval_time: 24m, exp_alerts: *runsDeferred}
      - {alertname: MillraceRunsDeferred, eval_time: 34m, exp_alerts: *runsDeferred}
      - {alertname: MillraceRunsDeferred, eval_time: 44m, exp_alerts: *runsDeferred}
      - {alertname: MillraceRunsDeferred, eval_time: 45m, exp_alerts: []}

  - name: MillraceKafkaUnreachable lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_forwarder_paused{service="lending", instance="a"}'
        values: 0x4 1x19 stale _x9 1x9 0x4
    alert_rule_test:
      - {alertname: MillraceKafkaUnreachable, eval_time: 6m, exp_alerts: []}
      - alertname: MillraceKafkaUnreachable
        eval_time: 14m
        exp_alerts: &kafkaUnreachable
          - exp_labels: {severity: warning, service: lending}
            exp_annotations:
              summary: A forwarder of lending cannot reach Kafka.
              runbook: docs/operations.md#millracekafkaunreachable
      - {alertname: MillraceKafkaUnreachable, eval_time: 24m, exp_alerts: *kafkaUnreachable}
      - {alertname: MillraceKafkaUnreachable, eval_time: 34m, exp_alerts: *kafkaUnreachable}
      - {alertname: MillraceKafkaUnreachable, eval_time: 44m, exp_alerts: *kafkaUnreachable}
      - {alertname: MillraceKafkaUnreachable, eval_time: 45m, exp_alerts: []}

  - name: MillraceStalled lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
      - series: 'millrace_stalled{service="lending", instance="a", loop="forwarder"}'
        values: _x5 1x19 stale _x9 1x9 stale
    alert_rule_test:
      - {alertname: MillraceStalled, eval_time: 5m, exp_alerts: []}
      - alertname: MillraceStalled
        eval_time: 14m
        exp_alerts: &stalled
          - exp_labels: {severity: critical, service: lending, loop: forwarder}
            exp_annotations:
              summary: In lending, the loop forwarder keeps failing.
              runbook: docs/operations.md#millracestalled
      - {alertname: MillraceStalled, eval_time: 24m, exp_alerts: *stalled}
      - {alertname: MillraceStalled, eval_time: 34m, exp_alerts: *stalled}
      - {alertname: MillraceStalled, eval_time: 44m, exp_alerts: *stalled}
      - {alertname: MillraceStalled, eval_time: 45m, exp_alerts: []}

  - name: MillraceDatabaseDown lasts through outages, and clears when it is over
    interval: 1m
    input_series:
      - *outages
    alert_rule_test:
      - {alertname: MillraceDatabaseDown, eval_time: 15m, exp_alerts: []}
      - alertname: MillraceDatabaseDown
        eval_time: 16m
        exp_alerts: &databaseDown
          - exp_labels: {severity: critical, service: lending}
            exp_annotations:
              summary: A replica of lending cannot read its database.
              runbook: docs/operations.md#millracedatabasedown
      - {alertname: MillraceDatabaseDown, eval_time: 24m, exp_alerts: *databaseDown}
      - {alertname: MillraceDatabaseDown, eval_time: 34m, exp_alerts: *databaseDown}
      - {alertname: MillraceDatabaseDown, eval_time: 44m, exp_alerts: *databaseDown}
      - {alertname: MillraceDatabaseDown, eval_time: 45m, exp_alerts: []}

  - name: A consumer whose processes are all gone is down, until one says otherwise
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x4 stale
      - series: 'millrace_consumer_up{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 1x4 stale
      - series: 'millrace_database_up{service="lending", instance="b"}'
        values: _x120 0x9 1x4
      - series: 'millrace_consumer_up{service="lending", instance="b", consumer="ledger", topic="loans"}'
        values: _x130 1x4
      - series: 'millrace_database_up{service="risk", instance="c"}'
        values: 1x134
    alert_rule_test:
      - {alertname: MillraceConsumerDown, eval_time: 6m, exp_alerts: []}
      - {alertname: MillraceConsumerDown, eval_time: 7m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 119m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 129m, exp_alerts: *consumerDown} # a process is back, but not its database
      - {alertname: MillraceConsumerDown, eval_time: 130m, exp_alerts: []}

  - name: A consumer is not down when one replica of two is gone, or when only the database is
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x4 stale
      - series: 'millrace_consumer_up{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 1x4 stale
      - series: 'millrace_database_up{service="lending", instance="b"}'
        values: 1x14 0x9
      - series: 'millrace_consumer_up{service="lending", instance="b", consumer="ledger", topic="loans"}'
        values: 1x14 stale
    alert_rule_test:
      - {alertname: MillraceConsumerDown, eval_time: 14m, exp_alerts: []}
      - {alertname: MillraceConsumerDown, eval_time: 24m, exp_alerts: []}

  - name: A removed consumer is forgotten, even when its service stops later
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x14 stale
      - series: 'millrace_consumer_up{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 0x4 stale
    alert_rule_test:
      - {alertname: MillraceConsumerDown, eval_time: 4m, exp_alerts: *consumerDown}
      - {alertname: MillraceConsumerDown, eval_time: 5m, exp_alerts: []}
      - {alertname: MillraceConsumerDown, eval_time: 24m, exp_alerts: []}

  - name: A paused consumer is not down, but can be behind
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x9 stale _x9 1x4
      - series: 'millrace_consumer_up{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 0x9 stale _x9 0x4
      - series: 'millrace_consumer_paused{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 1x9 stale _x9 0x4
      - series: 'millrace_consumer_behind{service="lending", instance="a", consumer="ledger", topic="loans"}'
        values: 1x9 stale
    alert_rule_test:
      - {alertname: MillraceConsumerDown, eval_time: 9m, exp_alerts: []}
      - {alertname: MillraceConsumerBehind, eval_time: 9m, exp_alerts: *consumerBehind}
      - {alertname: MillraceConsumerDown, eval_time: 19m, exp_alerts: []}
      - {alertname: MillraceConsumerDown, eval_time: 22m, exp_alerts: *consumerDown} # it was resumed, and did not start

  - name: One replica that reads the database is enough to clear an alert
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x4 0x9
      - series: 'millrace_outbox_alarm{service="lending", instance="a"}'
        values: 1x4 stale
      - series: 'millrace_database_up{service="lending", instance="b"}'
        values: 1x14
      - series: 'millrace_outbox_alarm{service="lending", instance="b"}'
        values: 1x9 0x4
    alert_rule_test:
      - {alertname: MillraceOutboxStuck, eval_time: 9m, exp_alerts: *outboxStuck}
      - {alertname: MillraceOutboxStuck, eval_time: 10m, exp_alerts: []}
      - {alertname: MillraceDatabaseDown, eval_time: 10m, exp_alerts: *databaseDown}

  - name: What was over before an outage does not come back in it
    interval: 1m
    input_series:
      - series: 'millrace_database_up{service="lending", instance="a"}'
        values: 1x5 0x9
      - series: 'millrace_warning{service="lending", instance="a", kind="records_dropped", consumer="ledger", topic="loans"}'
        values: 1x4 stale
    alert_rule_test:
      - {alertname: MillraceRecordsDropped, eval_time: 4m, exp_alerts: *recordsDropped}
      - {alertname: MillraceTopicReplaced, eval_time: 4m, exp_alerts: []}
      - {alertname: MillraceRecordsDropped, eval_time: 7m, exp_alerts: []}

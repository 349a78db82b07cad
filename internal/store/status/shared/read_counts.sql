-- Unlike read_alarms, this costs more as the backlog grows.
SELECT
    (SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL),
    (SELECT count(sent_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) BETWEEN {{before "$1"}} AND {{now}}),
    (SELECT count(*) FROM millrace_parked WHERE skipped_at IS NULL AND NOT is_head AND hold IS NULL),
    (SELECT count(*) FROM millrace_parked WHERE skipped_at IS NULL AND NOT is_head AND hold IS NOT NULL),
    (SELECT count(*) FROM millrace_runs WHERE outcome = 'failed'),
    count(deferred_at),
    count(*) FILTER (WHERE locked_until > {{now}}),
    count(*) FILTER (WHERE locked_until IS NULL OR locked_until <= {{now}}),
    min(due_at) FILTER (WHERE locked_until IS NULL OR locked_until <= {{now}}), {{now}}
FROM millrace_runs WHERE outcome IS NULL

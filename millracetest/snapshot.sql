-- One statement sees one moment. Work passes from table to table only within a commit, so
-- there is no moment at which unfinished work is in none of them.
-- The last column says that the row rests until more time passes. $1 is inbox.retry_parked.
SELECT CASE WHEN sent_at IS NOT NULL AND replayed_at IS NOT NULL THEN 'replayed' WHEN sent_at IS NOT NULL THEN 'sent'
        WHEN attempts >= 5 THEN 'refused' ELSE 'unsent' END,
    topic, '', id, coalesce(last_error, ''),
    lane IN (SELECT lane FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL
        AND next_attempt_at > CASE WHEN attempts >= 5 THEN {now} ELSE {{now} + 1} END)
FROM millrace_outbox WHERE skipped_at IS NULL
UNION ALL
SELECT 'due', topic, '', id, '', false FROM millrace_delayed WHERE due_at <= {now}
UNION ALL
SELECT 'received', topic, consumer, event_id, '', false FROM millrace_inbox WHERE is_alias IS NOT true
UNION ALL
SELECT CASE WHEN skipped_at IS NOT NULL THEN 'skipped' WHEN hold = 'gap' THEN 'waiting' WHEN hold = 'late' THEN 'late'
        WHEN is_head AND tried_at IS NOT NULL THEN 'parked' ELSE 'queued' END,
    topic, consumer, event_id, coalesce(last_error, ''),
    aggregate_hash IN (SELECT aggregate_hash FROM millrace_parked WHERE is_head AND tried_at IS NOT NULL
        AND (tried_at > {{now} - $1} OR $1 = 0))
FROM millrace_parked
UNION ALL
SELECT CASE WHEN due_at > {now} THEN 'backing off' ELSE 'due' END, '', kind, id, coalesce(last_error, ''), due_at > {now}
FROM millrace_runs WHERE outcome IS NULL AND (due_at <= {now} OR last_error IS NOT NULL AND deferred_at IS NULL)
UNION ALL
SELECT CASE WHEN hook_done_at IS NOT NULL THEN 'failed and compensated' WHEN hook_due_at IS NULL OR cancelled_at IS NOT NULL THEN 'failed'
        WHEN hook_error IS NOT NULL AND hook_tries >= 5 THEN 'its failure hook fails' ELSE 'owes its failure hook' END,
    '', kind, id, coalesce(hook_error, last_error, ''),
    hook_due_at IS NULL OR cancelled_at IS NOT NULL OR hook_error IS NOT NULL AND hook_due_at > {now}
FROM millrace_runs WHERE outcome = 'failed'

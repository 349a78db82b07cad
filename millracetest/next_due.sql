-- The soonest time that work waits for. $1 is inbox.retry_parked.
SELECT {now}, min(due_at) FROM (
    SELECT due_at FROM millrace_delayed
    UNION ALL
    SELECT due_at FROM millrace_runs WHERE outcome IS NULL
    UNION ALL
    SELECT hook_due_at FROM millrace_runs WHERE outcome = 'failed' AND cancelled_at IS NULL
    UNION ALL
    SELECT {tried_at + $1} FROM millrace_parked WHERE is_head AND hold IS NULL AND $1 > 0
) AS waits

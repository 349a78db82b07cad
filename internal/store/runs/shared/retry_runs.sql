-- Runs $1, or if $2 the failed ones among them. Of runs with one unique key, only one may be unfinished.
UPDATE millrace_runs
SET due_at = {{now}}, failures = CASE WHEN outcome IS NULL THEN failures ELSE 0 END,
    crashes = CASE WHEN outcome IS NULL THEN crashes ELSE 0 END, outcome = NULL, finished_at = NULL, cancelled_at = NULL,
    outages = 0, lease_token = NULL, locked_until = CASE WHEN {{template "never_claimed.sql"}} THEN locked_until END,
    deferred_at = NULL, hook_tries = 0, hook_error = NULL, hook_due_at = CASE WHEN hook_due_at IS NOT NULL THEN {{now}} END
WHERE hook_done_at IS NULL AND {{template "run_state.sql"}} IN ('waiting', 'failed', 'cancelled') AND seq {{inRows}}
    SELECT max(seq) FROM millrace_runs r
    WHERE seq {{among "$1"}} AND (NOT $2 OR outcome = 'failed') AND hook_done_at IS NULL
        AND NOT EXISTS (SELECT 1 FROM millrace_runs twin
            WHERE twin.unique_key = r.unique_key AND twin.kind = r.kind AND twin.finished_at IS NULL AND twin.seq <> r.seq)
    GROUP BY kind, coalesce(unique_key, id)
{{endRows}}

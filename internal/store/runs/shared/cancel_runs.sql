{{define "cancel" -}}
-- A run that nobody holds ends here. A worker learns of it at its next heartbeat, and its heir at the claim.
-- finished_at frees the unique key at once, for a run that will do the work. A schedule's ticks must not overlap, so they keep theirs.
UPDATE millrace_runs
SET cancelled_at = coalesce(cancelled_at, {{now}}),
    outcome = CASE WHEN locked_until > {{now}} THEN NULL ELSE 'cancelled' END,
    finished_at = CASE WHEN locked_until > {{now}} AND substr(kind, 1, 9) = 'schedule:' THEN NULL ELSE {{greatest}}({{now}}, {{.}}) END,
    lease_token = CASE WHEN locked_until > {{now}} THEN lease_token END
{{end -}}
{{template "cancel" "$2"}}WHERE seq {{among "$1"}} AND coalesce(outcome, 'failed') = 'failed'

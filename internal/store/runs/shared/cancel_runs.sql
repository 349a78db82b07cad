{{define "cancel" -}}
-- A run that nobody holds ends here. A worker learns of it at its next heartbeat, and its heir at the claim.
UPDATE millrace_runs
SET cancelled_at = coalesce(cancelled_at, {{now}}),
    outcome = CASE WHEN locked_until > {{now}} THEN NULL ELSE 'cancelled' END,
    finished_at = CASE WHEN locked_until > {{now}} THEN NULL ELSE {{now}} END,
    lease_token = CASE WHEN locked_until > {{now}} THEN lease_token END
{{end -}}
{{template "cancel"}}WHERE seq {{among "$1"}} AND coalesce(outcome, 'failed') = 'failed'

-- $3 is a JSON array of {seq, wait, error, class}. The lease is left to release_heads.
UPDATE millrace_outbox
SET attempts = attempts + 1, last_error = failure.value ->> 'error', error_class = nullif(failure.value ->> 'class', ''),
    next_attempt_at = {{after "CAST(failure.value ->> 'wait' AS double precision)"}}
FROM (SELECT value FROM {{elements "$3"}}) AS failure
WHERE {{template "is_pending_among.sql"}} AND seq = CAST(failure.value ->> 'seq' AS bigint)

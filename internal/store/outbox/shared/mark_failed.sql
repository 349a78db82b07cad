-- $1 is a JSON array of {seq, wait, error, class}. The lease is left to release_heads.
UPDATE millrace_outbox
SET attempts = attempts + 1, last_error = failure.value ->> 'error', error_class = nullif(failure.value ->> 'class', ''),
    next_attempt_at = {{after "CAST(failure.value ->> 'wait' AS double precision)"}}
FROM {{elements "$1"}} AS failure
WHERE seq {{among "$2"}} AND seq = CAST(failure.value ->> 'seq' AS bigint) AND {{unsettled}}

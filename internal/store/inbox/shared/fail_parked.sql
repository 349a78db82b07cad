-- $3 is false while the event has attempts left, which keeps it due. Its rest begins in $4 seconds.
UPDATE millrace_parked SET attempts = attempts + 1, last_error = $2, tried_at = CASE WHEN $3 THEN {{after "$4"}} END
WHERE seq = $1 AND is_head

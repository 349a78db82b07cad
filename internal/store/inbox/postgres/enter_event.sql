-- lock_marks and enter_batch for one event, in one round trip.
SELECT queued, coalesce(found_marks, '') FROM millrace_enter_event($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)

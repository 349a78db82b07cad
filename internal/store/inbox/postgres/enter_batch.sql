-- Enters the events whose hashes are $2, whose ids are $3 and whose keys' hashes are $6. It returns the keys of
-- those that are new, and those of the aggregates in $1 that have a queue, each end to end.
SELECT entered, queues FROM millrace_enter_events($1, $2, $3::json, $4, $5, $6, $7)

-- Locks the aggregates in $1, and enters the events in $2, whose ids are $3 and whose keys' hashes are $7. It returns the events
-- that are new and the aggregates that have a queue, each as hashes end to end.
SELECT entered, queues FROM millrace_admit_batch($1, $2, $3::json, $4, $5, $6, $7)

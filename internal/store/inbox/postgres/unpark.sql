-- One row for each event that has left its queue.
SELECT seq FROM millrace_unpark_events($1::jsonb, $2, $3) AS seq

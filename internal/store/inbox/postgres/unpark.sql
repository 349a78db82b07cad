-- One row for each event that has left its queue.
SELECT seq FROM millrace_unpark($1::jsonb, $2) AS seq

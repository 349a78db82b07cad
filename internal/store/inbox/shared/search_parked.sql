-- $1 is the bytes of a key or an id, and $2 the label of an id.
SELECT {{template "entry_columns.sql"}}
FROM millrace_parked WHERE aggregate_key = $1 OR raw_id = $1 OR event_id = $2
ORDER BY seq DESC LIMIT $3

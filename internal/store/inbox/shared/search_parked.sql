-- $1 lists the bytes of keys and ids, and $2 the labels of ids. With $4, the first of each queue leads.
SELECT {{template "entry_columns.sql"}}
FROM millrace_parked
WHERE aggregate_key {{template "among_bytes.sql" "$1"}} OR raw_id {{template "among_bytes.sql" "$1"}} OR event_id {{amongTexts "$2"}}
ORDER BY ($4 AND is_head) DESC, seq DESC LIMIT $3

SELECT seq, {{template "fingerprint.sql" ""}} FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
ORDER BY coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at) LIMIT $1

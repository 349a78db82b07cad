-- Oldest first.
{{template "outbox_entries.sql"}}    AND coalesce(sent_at, skipped_at) IS NULL
ORDER BY coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at), position LIMIT $4

-- Newest first.
{{template "outbox_entries.sql"}}    AND coalesce(sent_at, skipped_at) IS NOT NULL AND sent_at IS NOT NULL
ORDER BY coalesce(sent_at, skipped_at) DESC, coalesce(replayed_at, created_at) DESC, position DESC LIMIT $4

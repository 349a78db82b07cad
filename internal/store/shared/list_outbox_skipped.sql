-- Newest first.
{{template "outbox_entries.sql"}}    AND skipped_at IS NOT NULL
ORDER BY skipped_at DESC LIMIT $4

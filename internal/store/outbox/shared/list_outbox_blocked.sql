-- Oldest first.
{{template "outbox_entries.sql"}}    AND attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND seq > $7
ORDER BY seq LIMIT $4

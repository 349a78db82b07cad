-- Newest first.
{{template "outbox_entries.sql"}}    AND skipped_at IS NOT NULL AND (CAST($7 AS bigint) = 0 OR (skipped_at, seq) < ($8, $7))
ORDER BY skipped_at DESC, seq DESC LIMIT $4

-- Newest first. Neither test is spelt IS NOT NULL, or SQLite would sort every row.
{{template "outbox_entries.sql"}}    AND coalesce(sent_at, skipped_at) > '0001-01-01' AND NOT (sent_at IS NULL)
    AND (CAST($7 AS bigint) = 0 OR (coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at), position, seq) < ($10, $9, $8, $7))
ORDER BY coalesce(sent_at, skipped_at) DESC, coalesce(replayed_at, created_at) DESC, position DESC, seq DESC LIMIT $4

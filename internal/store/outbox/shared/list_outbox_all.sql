-- Newest first.
{{template "outbox_entries.sql"}}    AND (CAST($7 AS bigint) = 0 OR seq < $7)
ORDER BY seq DESC LIMIT $4

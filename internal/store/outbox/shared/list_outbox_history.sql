-- One aggregate, newest first. Racing writers number rows out of commit order, so this goes by position.
{{template "outbox_entries.sql"}}    AND (CAST($7 AS bigint) = 0 OR (position, seq) < ($8, $7))
ORDER BY position DESC, seq DESC LIMIT $4

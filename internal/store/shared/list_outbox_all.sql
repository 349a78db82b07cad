-- Newest first. With a key, this is an aggregate's history.
{{template "outbox_entries.sql"}}
ORDER BY seq DESC LIMIT $4

-- $1 is a key or an id. No index has the key, since every deadline would pay for it.
{{template "delayed_entries.sql"}}WHERE aggregate_key = $1 OR id = $1
ORDER BY seq DESC LIMIT $2

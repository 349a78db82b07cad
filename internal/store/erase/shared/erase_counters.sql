-- In every erase_ file, $1 is the key and $2 a topic or empty. This one waits for the key's publishers, and holds up later ones.
DELETE FROM millrace_aggregates WHERE aggregate_key = $1 AND $2 IN ('', topic)

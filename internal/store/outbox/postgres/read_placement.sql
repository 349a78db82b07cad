-- A sequence ignores snapshots, so this value is no older than the placement. It counts open transactions too.
SELECT coalesce((SELECT placement FROM millrace_topics WHERE topic = $1), ''), {{lastSeq}}

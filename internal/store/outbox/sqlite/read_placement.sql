-- The last seq ever given out, since a lane outlasts its rows.
SELECT coalesce((SELECT placement FROM millrace_topics WHERE topic = $1), ''),
    coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'millrace_outbox'), 0)

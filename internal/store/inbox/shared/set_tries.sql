INSERT INTO millrace_tries (event_hash, tries, noted_at) SELECT $1, $2, {{now}} WHERE {{skipFsync}}
ON CONFLICT (event_hash) DO UPDATE SET tries = excluded.tries, noted_at = excluded.noted_at

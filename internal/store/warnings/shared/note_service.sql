INSERT INTO millrace_services (name, seen_at) SELECT $1, {{now}} WHERE {{skipFsync}}
ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at

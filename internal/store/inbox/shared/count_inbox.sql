SELECT count(*) FROM millrace_inbox WHERE consumer = $1 AND topic = $2 AND NOT coalesce(is_alias, false)
    AND event_hash NOT IN (SELECT event_hash FROM millrace_parked WHERE consumer = $1 AND topic = $2)

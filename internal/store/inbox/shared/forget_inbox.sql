-- An event that an operator has skipped keeps its row, and so stays skipped.
DELETE FROM millrace_inbox WHERE event_hash {{inRows}}
    SELECT event_hash FROM millrace_inbox WHERE event_hash > $3 AND consumer = $1 AND topic = $2
        AND event_hash NOT IN (SELECT event_hash FROM millrace_parked WHERE consumer = $1 AND topic = $2)
    ORDER BY event_hash LIMIT $4
{{endRows}} RETURNING event_hash

-- Counts a try of each event, up to $3. Unless they are parked ($2), it leaves out those that the inbox knows.
-- Only a process's death must not lose this, so it does not wait for the disk.
INSERT INTO millrace_tries AS known (event_hash, tries, noted_at)
SELECT hash, 1, {{now}} FROM {{template "each_hash.sql"}}
WHERE ($2 OR (SELECT is_alias IS NOT TRUE FROM millrace_inbox WHERE event_hash = hash) IS NOT TRUE) AND {{skipFsync}}
ON CONFLICT (event_hash) DO UPDATE SET noted_at = excluded.noted_at, tries = known.tries + CASE WHEN known.tries < $3 THEN 1 ELSE 0 END
RETURNING event_hash, tries

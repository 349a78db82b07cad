-- Counts a try of each event, up to $3. It leaves out the parked ones ($2) that a peer is trying,
-- and the live ones that the inbox knows.
-- Only a process's death must not lose this, so it does not wait for the disk.
INSERT INTO millrace_tries AS known (event_hash, tries, noted_at)
SELECT hash, 1, {{now}} FROM {{template "each_hash.sql"}}
WHERE CASE WHEN $2 THEN (SELECT seq FROM millrace_parked WHERE event_hash = hash AND skipped_at IS NULL {{skipLocked}}) IS NOT NULL
    ELSE (SELECT is_alias IS NOT TRUE FROM millrace_inbox WHERE event_hash = hash) IS NOT TRUE END AND {{skipFsync}}
ON CONFLICT (event_hash) DO UPDATE SET noted_at = excluded.noted_at, tries = known.tries + CASE WHEN known.tries < $3 THEN 1 ELSE 0 END
RETURNING event_hash, tries, company

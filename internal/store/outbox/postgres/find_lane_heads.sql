-- The ready heads of the lanes in $1, a JSON object from lane to the position last sent. Starting
-- there avoids the dead index entries that an old snapshot keeps, but a lane under replay starts
-- from the beginning. If a crash made that row pending again, the lane is left to find_heads.
-- A position that was skipped, as it may be after a restore, says nothing of the rows before it.
SELECT known.lane, head.seq, head.size, true, 0, 0, {{template "fingerprint.sql" "head."}}
FROM (
    SELECT key::bigint AS lane, coalesce((
        SELECT -1 FROM millrace_outbox WHERE lane = key::bigint AND replayed_at IS NOT NULL AND {{unsettled}} LIMIT 1
    ), (SELECT -1 FROM millrace_skips WHERE lane = key::bigint AND position = value::bigint), value::bigint) AS sent
    FROM jsonb_each_text($1::jsonb) OFFSET 0
) known, LATERAL (
    SELECT seq, size, position, id, numbered_at, created_at, greatest(locked_until, next_attempt_at) AS held FROM millrace_outbox
    WHERE lane = known.lane AND position >= known.sent AND sent_at IS NULL AND skipped_at IS NULL
    ORDER BY position LIMIT 1
) head
WHERE head.position > known.sent AND (head.held IS NULL OR head.held <= {{now}})

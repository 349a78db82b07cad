{{frequent}}
-- The ready heads of the lanes in $1, a JSON object from lane to the position last sent. Starting
-- there avoids the dead index entries that an old snapshot keeps. If that row is pending again,
-- so may earlier ones be, and the lane is left to find_heads.
SELECT known.key::bigint, head.seq, head.size, true, 0
FROM jsonb_each_text($1::jsonb) known, LATERAL (
    SELECT seq, size, position, greatest(locked_until, next_attempt_at) AS held FROM millrace_outbox
    WHERE lane = known.key::bigint AND position >= known.value::bigint AND sent_at IS NULL AND skipped_at IS NULL
    ORDER BY position LIMIT 1
) head
WHERE head.position > known.value::bigint AND (head.held IS NULL OR head.held <= {{now}})

-- Losing this in a crash costs only repeats, so it does not wait for the disk. It moves a position only
-- from where its owner left it, and only in the incarnation of the database that has the events' effects.
UPDATE millrace_positions
SET next_offset = moved.next_offset, log_end = moved.log_end, last_end = moved.last_end, last_sum = moved.last_sum, saved_at = {{now}}
FROM (SELECT CAST(value ->> 0 AS bigint) AS partition_id, CAST(value ->> 1 AS bigint) AS epoch, CAST(value ->> 2 AS bigint) AS was,
        CAST(value ->> 3 AS bigint) AS next_offset, CAST(value ->> 4 AS bigint) AS log_end,
        CAST(value ->> 5 AS bigint) AS last_end, CAST(value ->> 6 AS bigint) AS last_sum
    FROM {{elements "$3"}}) AS moved
WHERE consumer = $1 AND topic = $2 AND millrace_positions.partition_id = moved.partition_id
    AND millrace_positions.epoch = moved.epoch AND millrace_positions.next_offset = moved.was
    AND $4 = ({{template "read_incarnation.sql"}}) AND {{skipFsync}}

-- Losing this in a crash costs only repeats, so it does not wait for the disk.
UPDATE millrace_positions SET next_offset = moved.next_offset, log_end = moved.log_end, saved_at = {{now}}
FROM (SELECT CAST(value ->> 0 AS bigint) AS partition_id, CAST(value ->> 1 AS bigint) AS epoch,
        CAST(value ->> 2 AS bigint) AS next_offset, CAST(value ->> 3 AS bigint) AS log_end
    FROM {{elements "$3"}}) AS moved
WHERE consumer = $1 AND topic = $2 AND millrace_positions.partition_id = moved.partition_id
    AND millrace_positions.epoch = moved.epoch AND {{skipFsync}}

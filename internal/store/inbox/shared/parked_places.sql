-- Partition -1 has the events whose record is unknown. The last column is true if any came from a log that is gone.
SELECT coalesce(p.record_partition, -1), coalesce(min(p.record_offset), 0), count(*),
    coalesce(min(p.parked_at) < (SELECT max(replaced_at) FROM millrace_positions WHERE consumer = $1 AND topic = $2), false)
FROM millrace_parked p WHERE p.consumer = $1 AND p.topic = $2 AND p.skipped_at IS NULL GROUP BY 1

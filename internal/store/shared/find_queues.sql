-- Those of the aggregates that have a parked event. A statement of its own, so that it looks after their locks are taken.
SELECT hash FROM {{template "each_hash.sql"}}
WHERE (SELECT seq FROM millrace_parked WHERE aggregate_hash BETWEEN hash AND hash AND skipped_at IS NULL
    ORDER BY aggregate_hash, seq LIMIT 1) IS NOT NULL

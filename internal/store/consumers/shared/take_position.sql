-- No row changed means that somebody else took the partition after its position was read.
INSERT INTO millrace_positions (consumer, topic, partition_id, topic_id, next_offset, log_end, epoch, saved_at, replaced_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, {{now}}, CASE WHEN $8 THEN {{now}} END)
ON CONFLICT (consumer, topic, partition_id) DO UPDATE
SET topic_id = excluded.topic_id, next_offset = excluded.next_offset, log_end = excluded.log_end, epoch = excluded.epoch,
    saved_at = excluded.saved_at, replaced_at = coalesce(excluded.replaced_at, millrace_positions.replaced_at)
WHERE millrace_positions.epoch = excluded.epoch - 1

-- No row changed means that somebody else took or moved the position after it was read, or that it was restored.
INSERT INTO millrace_positions (consumer, topic, partition_id, topic_id, next_offset, log_end, epoch, saved_at, replaced_at,
    first_offset, last_end, last_sum, last_epoch)
VALUES ($1, $2, $3, $4, $5, $6, $7, {{now}}, CASE WHEN $8 THEN {{now}} END, $9, $10, $11, $7)
ON CONFLICT (consumer, topic, partition_id) DO UPDATE
SET topic_id = excluded.topic_id, next_offset = excluded.next_offset, log_end = excluded.log_end, epoch = excluded.epoch,
    saved_at = excluded.saved_at, replaced_at = coalesce(excluded.replaced_at, millrace_positions.replaced_at),
    first_offset = excluded.first_offset, last_end = excluded.last_end, last_sum = excluded.last_sum, last_epoch = excluded.epoch
WHERE millrace_positions.epoch = excluded.epoch - 1 AND millrace_positions.next_offset = $12

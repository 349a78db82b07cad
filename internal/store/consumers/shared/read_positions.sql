SELECT partition_id, topic_id, first_offset, next_offset, log_end, epoch,
    CASE WHEN last_epoch = epoch AND last_end <= next_offset THEN last_end ELSE 0 END, CASE WHEN last_epoch = epoch AND last_end <= next_offset THEN last_sum ELSE 0 END
FROM millrace_positions WHERE consumer = $1 AND topic = $2

SELECT consumer, topic, partition_id, topic_id, first_offset, next_offset, log_end, epoch,
    CASE WHEN last_epoch = epoch AND last_end <= next_offset THEN last_end ELSE 0 END, CASE WHEN last_epoch = epoch AND last_end <= next_offset THEN last_sum ELSE 0 END
FROM {{elements "$1"}} AS asked JOIN millrace_positions ON consumer = value ->> 'Consumer' AND topic = value ->> 'Topic'

SELECT partition_id, topic_id, next_offset, log_end, epoch
FROM millrace_positions WHERE consumer = $1 AND topic = $2

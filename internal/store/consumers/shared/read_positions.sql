SELECT partition_id, topic_id, next_offset, log_end, epoch, saved_at, {{now}}
FROM millrace_positions WHERE consumer = $1 AND topic = $2

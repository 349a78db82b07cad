SELECT 1 FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL LIMIT 1

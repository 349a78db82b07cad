-- The inbox row stays, so a repeat of the event is still a duplicate.
UPDATE millrace_parked SET skipped_at = {{greatest}}({{now}}, $2), is_head = false WHERE seq = $1 AND skipped_at IS NULL

-- Retention counts from when an event took effect, however long it was parked.
UPDATE millrace_inbox SET received_at = {{now}} WHERE event_hash = $1

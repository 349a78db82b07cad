-- $3 is what the writer read.
INSERT INTO millrace_topics AS stored (topic, placement) VALUES ($1, $2)
ON CONFLICT (topic) DO UPDATE SET placement = excluded.placement WHERE stored.placement = $3

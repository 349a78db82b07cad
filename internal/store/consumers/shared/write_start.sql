-- An empty $5 keeps the salt.
INSERT INTO millrace_starts (consumer, topic, starts_at, from_start_at, salt) VALUES ($1, $2, $3, CASE WHEN $4 THEN {{now}} END, $5)
ON CONFLICT (consumer, topic) DO UPDATE
SET starts_at = excluded.starts_at, from_start_at = excluded.from_start_at, salt = coalesce(nullif(excluded.salt, ''), millrace_starts.salt)

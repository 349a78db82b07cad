-- No less than the number of rows, at two probes.
SELECT coalesce((SELECT max(seq) FROM millrace_outbox) - (SELECT min(seq) FROM millrace_outbox) + 1, 0)

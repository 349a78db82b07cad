-- The text keeps the clock's full precision.
SELECT (SELECT min(due_at) FROM millrace_delayed), {{now}}, CAST({{now}} AS text)

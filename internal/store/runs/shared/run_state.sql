coalesce(outcome, CASE WHEN locked_until > {{now}} THEN 'running' ELSE 'waiting' END)

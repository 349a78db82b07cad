UPDATE millrace_parked SET tried_at = NULL WHERE is_head AND hold IS NULL AND ($1 = '' OR consumer = $1) AND ($2 = '' OR topic = $2)

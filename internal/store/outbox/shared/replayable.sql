{{/* What a replay selects. */ -}}
sent_at IS NOT NULL AND ($1 = '' OR topic = $1) AND ($2 = '' OR aggregate_key = $2) AND created_at >= $3 AND created_at < $4 {{narrowing}}

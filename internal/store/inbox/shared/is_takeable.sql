{{/* Of a head if $2, which is due with $3 seconds of rest; else of a follower. A CASE matches no index but seq's. */ -}}
CASE WHEN NOT $2 THEN skipped_at IS NULL
    WHEN CAST($3 AS double precision) > 0 THEN is_head AND tried_at <= {{before "$3"}}
    ELSE is_head AND tried_at IS NULL END

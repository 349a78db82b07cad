{{/* Of the row e. A build of schema 4 writes only last_error, whose first words then tell. */ -}}
CASE WHEN e.last_error IS NULL THEN '' ELSE coalesce(e.error_class, CASE
    WHEN e.last_error LIKE 'the topic is unusable%' THEN 'topic'
    WHEN e.last_error LIKE 'refused even when sent alone%' THEN 'refused' ELSE '' END) END

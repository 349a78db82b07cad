-- SQL_ASCII stores any bytes as they come.
SELECT coalesce(quote_ident(current_schema()), ''), current_user::text, current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')

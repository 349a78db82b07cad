{{template "is_settled_with_key.sql" "$2"}}

{{/* Every kind is in that range, without which SQLite would rather walk the primary key. */ -}}
outcome IS NULL AND kind >= ''

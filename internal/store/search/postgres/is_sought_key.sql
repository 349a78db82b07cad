{{/* True if the given column equals $1, spelt for the search indexes, which hold a short hash. */ -}}
hashtext({{.}}) = hashtext($1) AND {{.}} = $1

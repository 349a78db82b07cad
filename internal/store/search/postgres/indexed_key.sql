{{/* What the search indexes hold of the given key: a short hash. */ -}}
hashtext({{.}})

{{/* True if the given text is in the JSON array $1, spelt for the search indexes, which hold a short hash. */ -}}
hashtext({{.}}) = ANY (ARRAY(SELECT hashtext(jsonb_array_elements_text($1::jsonb)))) AND {{.}} {{amongTexts "$1"}}

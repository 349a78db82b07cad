{{/* Operator: is in the given JSON array of hex strings. */ -}}
IN (SELECT decode(jsonb_array_elements_text({{.}}::jsonb), 'hex'))

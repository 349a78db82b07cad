IN (SELECT unhex(value) FROM json_each({{.}}))

(headers ->> '{{.}}')

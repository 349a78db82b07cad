-- $1 is the key's hash in hex. The run stays, with its cause's id, which the inbox keeps too. A run has no topic, so an erasure within one leaves it.
UPDATE millrace_runs SET headers = replace(headers, '"cause_hash":"' || $1 || '"', '"cause_hash":""')
WHERE headers LIKE '%"cause_hash":"' || $1 || '"%' AND $2 = ''

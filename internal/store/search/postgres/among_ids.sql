{{/* amongTexts for $1, spelt so that an index serves it whatever the statistics say. */ -}}
= ANY (ARRAY(SELECT jsonb_array_elements_text($1::jsonb)))

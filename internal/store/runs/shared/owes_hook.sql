{{/* As the index millrace_runs_hooks spells it. */ -}}
(outcome = 'failed' AND hook_due_at IS NOT NULL AND cancelled_at IS NULL)

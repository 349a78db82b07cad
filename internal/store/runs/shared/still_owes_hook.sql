{{/* owes_hook.sql for a lookup by seq: it matches no index. */ -}}
(coalesce(outcome, '') = 'failed' AND hook_due_at IS NOT NULL AND cancelled_at IS NULL AND hook_done_at IS NULL)

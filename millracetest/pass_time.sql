-- Brings every wait $1 seconds nearer its end. Leases stay, since their holders are alive.
UPDATE millrace_delayed SET due_at = {due_at - $1};
UPDATE millrace_runs SET due_at = {due_at - $1} WHERE outcome IS NULL AND due_at > {now};
UPDATE millrace_runs SET deferred_at = {deferred_at - $1} WHERE outcome IS NULL AND deferred_at IS NOT NULL;
UPDATE millrace_runs SET hook_due_at = {hook_due_at - $1} WHERE hook_error IS NOT NULL;
UPDATE millrace_parked SET tried_at = {tried_at - $1} WHERE is_head AND hold IS NULL;
UPDATE millrace_outbox SET next_attempt_at = {next_attempt_at - $1} WHERE next_attempt_at > {now};
UPDATE millrace_requests SET expires_at = {expires_at - $1}

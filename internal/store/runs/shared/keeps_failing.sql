{{/* It has attempts left. One that has since put itself off with RetryAfter no longer fails. */ -}}
(outcome IS NULL AND failures + crashes >= 3 AND deferred_at IS NULL AND cancelled_at IS NULL)

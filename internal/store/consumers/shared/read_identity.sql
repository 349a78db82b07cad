SELECT id FROM millrace_identity

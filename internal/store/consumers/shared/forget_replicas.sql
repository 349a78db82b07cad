-- The named replica, and those that died without a word.
DELETE FROM millrace_replicas WHERE consumer = $1 AND topic = $2 AND (replica = $3 OR seen_at < {{before "$4"}}) AND {{skipFsync}}

outcome = 'failed'

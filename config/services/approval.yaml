# ../millrace.yaml lists every key.
service: approval

database:
  url: ${APPROVAL_DATABASE_URL} # postgres://app:password@db/approval

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

inbox:
  concurrency: 8 # a handler that waits for its case's row holds up no other application

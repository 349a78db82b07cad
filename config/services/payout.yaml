# ../millrace.yaml lists every key.
service: payout

database:
  url: ${PAYOUT_DATABASE_URL} # postgres://app:password@db/payout

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

inbox:
  concurrency: 8 # a handler that waits for its payout's row holds up no other application

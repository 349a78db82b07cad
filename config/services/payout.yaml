# ../millrace.yaml lists every key.
service: payout

database:
  url: ${PAYOUT_DATABASE_URL} # postgres://app:password@db/payout

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

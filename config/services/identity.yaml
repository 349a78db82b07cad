# ../millrace.yaml lists every key.
service: identity

database:
  url: ${IDENTITY_DATABASE_URL} # postgres://app:password@db/identity

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

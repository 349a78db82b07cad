# ../millrace.yaml lists every key.
service: account

database:
  url: ${ACCOUNT_DATABASE_URL} # postgres://app:password@db/account

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

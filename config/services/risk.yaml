# ../millrace.yaml lists every key.
service: risk

database:
  url: ${RISK_DATABASE_URL} # postgres://app:password@db/risk

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

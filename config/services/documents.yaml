# ../millrace.yaml lists every key.
service: documents

database:
  url: ${DOCUMENTS_DATABASE_URL} # postgres://app:password@db/documents

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

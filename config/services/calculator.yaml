# ../millrace.yaml lists every key.
service: calculator

database:
  url: ${CALCULATOR_DATABASE_URL} # postgres://app:password@db/calculator

kafka:
  brokers: ${KAFKA_BROKERS} # host:port, separated by commas
  create_topics: {partitions: 4, replicas: 1} # in production, 3 replicas

inbox:
  concurrency: 4 # a handler that waits for its application's row holds up no other application

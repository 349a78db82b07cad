service: lending
database:
  url: sqlite:lending.db
kafka:
  brokers: ["${KAFKA_BROKER}"]
  create_topics: {partitions: 4, replicas: 1}

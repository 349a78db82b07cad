# Every Millrace setting. Only service and database.url are required. They and
# kafka.brokers are examples; all other values here are the defaults.
#
# ${VAR} in a value is read from the environment. Durations need a unit: ms, s, m, h or d.
# See docs/configuration.md.

service: calculator # names the producer; sent as each event's ce_source
shutdown_grace: 20s # how long a stop lets handlers and runs in flight finish

database:
  # PostgreSQL is postgres://app:${PGPASSWORD}@db/app.
  # A relative SQLite path starts at the working directory, not at this file.
  url: sqlite:data/app.db
  password_file: "" # holds PostgreSQL's password, and is read for each new connection
  max_connections: 20
  slow_transaction: 5s # warn about a transaction that stays open longer
  prepare: true # keep repeated statements prepared, except behind a pooler

kafka:
  brokers: [localhost:9092] # a process that only publishes needs none
  max_message_bytes: 1000000 # Publish refuses a larger event
  max_request_bytes: 0 # the brokers' limit on a request, if it is below Kafka's 100 MiB
  fetch_bytes: 0 # asked of one partition in one fetch; 0 chooses by the number of partitions
  session_timeout: 10s # how soon a dead consumer's partitions move
  create_topics: false # or {partitions: 12, replicas: 3}
  compression: none # or gzip, snappy, lz4, zstd
  partitioner: murmur2 # as the Java client; sarama keeps sarama's default, FNV-1a
  tls: # files are PEM, and are read again for each new connection
    enabled: false
    ca_file: "" # trusted in place of the system's authorities
    cert_file: "" # with key_file, for mutual TLS
    key_file: ""
    server_name: "" # expected in the brokers' certificates in place of their hosts
  sasl:
    mechanism: "" # off; or plain, scram-sha-256, scram-sha-512, oauthbearer
    username: ""
    password: "" # best taken from the environment: ${KAFKA_PASSWORD}
    password_file: "" # in place of password; read again for each new connection
    token_file: "" # for oauthbearer; read again for each login
    token_url: "" # in place of token_file: an OAuth issuer, asked with client credentials
    client_id: ""
    client_secret: ""
    scope: "" # with spaces between several
    allow_cleartext: false # true lets plain and oauthbearer go without TLS off loopback

forwarder:
  enabled: true # false where another process forwards
  lease: 15s # how long a dead forwarder's events wait for a peer; at least 2s
  poll: 100ms # how often to look for commits that sent no wake-up
  backoff: {min: 50ms, max: 30s} # after a failed send
  alarm_age: 1m # an unsent event this old raises the alarm
  retention: 168h # of sent rows; 0s deletes a row once it is sent
  skipped_retention: 0s # of skipped rows, and no less than retention; 0s keeps them for ever
  debezium_slot: "" # set only where Debezium sends the events; see docs/debezium.md

inbox:
  attempts: 5 # then the event is parked
  timeout: 30s # of one call of a handler, or of a whole batch
  retry_parked: 1m # how often a parked event is tried again; 0s leaves it to an operator
  backoff: {min: 50ms, max: 5s} # between attempts
  retention: 720h # a repeat that arrives later than this takes effect again
  skipped_retention: 0s # of skipped events; 0s keeps them for ever
  concurrency: 0 # transactions at once in this process, up to 1000; 0 is one at a time in each partition
  batch: 0 # waiting events that share a transaction, up to 5000; 0 is 1 under Handle and 500 under HandleBatch
  alarm_age: 0s # a consumer is behind once an event has waited this long; 0s means forwarder.alarm_age

runs:
  lease: 30s # how long a dead worker's run waits for a peer; at least 2s
  poll: 1s # how often to look for runs that are due
  retention: 168h # of finished runs

admin:
  listen: "" # off; 127.0.0.1:9464 serves /healthz, /readyz, /metrics and the console
  token: "" # without one, only health and metrics are served
  hosts: [] # names by which the console is reached, besides localhost and IP addresses

# Properties of a Kafka Connect connector that sends millrace_outbox. See docs/debezium.md.

# Yours to change. The names must be unique to this outbox.
# If the outbox is in another schema, also replace "public" further down.
# The password needs the worker's EnvVarConfigProvider, under the name "env".
name: millrace
topic.prefix: millrace # names only the heartbeat topic, __debezium-heartbeat.millrace
slot.name: millrace # forwarder.debezium_slot
database.hostname: localhost
database.port: "5432"
database.dbname: app
database.user: debezium
database.password: ${env:DEBEZIUM_PASSWORD}
transforms.source.value.literal: calculator # the service

connector.class: io.debezium.connector.postgresql.PostgresConnector
plugin.name: pgoutput
publication.name: millrace
publication.autocreate.mode: disabled # Debezium's own would publish updates and deletes too
table.include.list: public.millrace_outbox
column.include.list: public.millrace_outbox.(seq|id|topic|aggregate_key|type|position|created_at|headers|payload)
poll.interval.ms: "10"

# The first start sends what is pending, in each aggregate's order.
snapshot.mode: initial
snapshot.select.statement.overrides: public.millrace_outbox
snapshot.select.statement.overrides.public.millrace_outbox: >-
  SELECT seq, id, topic, aggregate_key, type, position, created_at, headers, payload FROM public.millrace_outbox
  WHERE sent_at IS NULL AND skipped_at IS NULL ORDER BY lane, position

# Millrace takes the slot's position for proof of delivery, so only Kafka's acknowledgements may move it.
lsn.flush.mode: connector
offset.mismatch.strategy: trust_offset
errors.tolerance: none
producer.override.acks: all
producer.override.enable.idempotence: "true"

# A write of the connector's own moves the slot on when the database is idle.
heartbeat.interval.ms: "1000"
heartbeat.action.query: SELECT pg_logical_emit_message(true, 'millrace', '')
message.prefix.exclude.list: .*

key.converter: org.apache.kafka.connect.storage.StringConverter
header.converter: org.apache.kafka.connect.storage.StringConverter
value.converter: io.debezium.converters.BinaryDataConverter
value.converter.delegate.converter.type: org.apache.kafka.connect.json.JsonConverter # for heartbeats
extended.headers.enabled: "false"

transforms: version,versionHeader,outbox,id,source
# InsertHeader would turn "1.0" into "1", so it goes by way of the row's key, which the router replaces.
transforms.version.type: org.apache.kafka.connect.transforms.InsertField$Key
transforms.version.static.field: version
transforms.version.static.value: "1.0"
transforms.versionHeader.type: org.apache.kafka.connect.transforms.HeaderFrom$Key
transforms.versionHeader.operation: copy
transforms.versionHeader.fields: version
transforms.versionHeader.headers: ce_specversion
transforms.outbox.type: io.debezium.transforms.outbox.EventRouter
transforms.outbox.route.by.field: topic
transforms.outbox.route.topic.replacement: ${routedByValue}
transforms.outbox.table.field.event.key: aggregate_key
transforms.outbox.table.fields.additional.placement: "\
  id:header:_watermill_message_uuid,id:header:ce_id,type:header:ce_type,created_at:header:ce_time,\
  position:header:ce_millraceposition,headers:header:millrace_headers"
transforms.id.type: org.apache.kafka.connect.transforms.DropHeaders
transforms.id.headers: id
transforms.source.type: org.apache.kafka.connect.transforms.InsertHeader
transforms.source.header: ce_source

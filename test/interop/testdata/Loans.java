import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A Java service on both sides of Millrace. docs/languages.md quotes it. */
public class Loans {
    static final String CONSUMER = "ledger";
    static final List<String> KEYS = List.of("a", "ab", "abc", "abcd", "loan-7", "loan-21", "prêt-Zoë", "заём", "贷款-3", "🏠");

    public static void main(String[] args) throws Exception {
        String mode = args[0], brokers = args[2], topic = args[3];
        try (var db = DriverManager.getConnection(args[1])) {
            db.setAutoCommit(false);
            if (mode.equals("open")) {
                open(db, brokers, topic, args[4]);
            } else {
                consume(db, brokers, topic);
            }
        }
    }

    /** Each loan notes where Java's own producer puts its key, in a topic of as many partitions. */
    static void open(Connection db, String brokers, String topic, String twinTopic) throws Exception {
        try (var producer = new KafkaProducer<>(Map.of("bootstrap.servers", brokers), new StringSerializer(), new StringSerializer());
             var loan = db.prepareStatement("INSERT INTO loans (id, java_partition) VALUES (?, ?)")) {
            publish(db, topic, "rolled-back", "LoanOpened", "{}");
            db.rollback();
            for (String key : KEYS) {
                loan.setString(1, key);
                loan.setInt(2, producer.send(new ProducerRecord<>(twinTopic, key, "")).get().partition());
                loan.executeUpdate();
                publish(db, topic, key, "LoanOpened", "{\"loan\":\"" + key + "\"}");
                db.commit();
            }
        }
    }

    static void publish(Connection db, String topic, String key, String type, String json) throws SQLException {
        try (var insert = db.prepareStatement("""
                INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, headers)
                VALUES (?, ?, ?, ?, '{"content-type": "application/json"}')""")) {
            insert.setString(1, topic);
            insert.setString(2, key);
            insert.setString(3, type);
            insert.setBytes(4, json.getBytes(UTF_8));
            insert.executeUpdate();
        }
    }

    static void consume(Connection db, String brokers, String topic) throws SQLException {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", brokers,
                "group.id", CONSUMER + ":" + topic,
                "enable.auto.commit", false,
                "auto.offset.reset", "earliest",
                "isolation.level", "read_committed");
        try (var kafka = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
            kafka.subscribe(List.of(topic));
            while (true) {
                for (var record : kafka.poll(Duration.ofSeconds(1))) {
                    handleOnce(db, record);
                }
                kafka.commitSync(); // only now that every transaction has committed
            }
        }
    }

    static void handleOnce(Connection db, ConsumerRecord<String, byte[]> record) throws SQLException {
        try (var claim = db.prepareStatement(
                "INSERT INTO handled_events (consumer, topic, event_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING")) {
            claim.setString(1, CONSUMER);
            claim.setString(2, record.topic());
            claim.setString(3, identity(record));
            if (claim.executeUpdate() == 1) {
                apply(db, record); // your writes
            }
            db.commit();
        } catch (SQLException | RuntimeException e) {
            db.rollback();
            throw e;
        }
    }

    static String identity(ConsumerRecord<?, ?> record) {
        String uuid = header(record, "_watermill_message_uuid"), id = header(record, "ce_id");
        if (!uuid.isEmpty()) return "id " + uuid;
        if (!id.isEmpty()) return "ce " + header(record, "ce_source") + " " + id;
        return "at " + record.partition() + " " + record.offset();
    }

    static String header(ConsumerRecord<?, ?> record, String name) {
        var header = record.headers().lastHeader(name);
        return header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
    }

    static void apply(Connection db, ConsumerRecord<String, byte[]> record) throws SQLException {
        try (var entry = db.prepareStatement("INSERT INTO ledger (loan, found_on, payload) VALUES (?, ?, ?)")) {
            entry.setString(1, record.key());
            entry.setInt(2, record.partition());
            entry.setString(3, new String(record.value(), UTF_8));
            entry.executeUpdate();
        }
    }
}

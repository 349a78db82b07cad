// Applies each event once, with pg and KafkaJS, as docs/languages.md describes. It is not tested.
// KafkaJS commits the offset after eachMessage returns. It needs an added codec for any compression but gzip.

export async function consume(pool, kafka, topic, apply) {
  const consumer = kafka.consumer({ groupId: `ledger:${topic}` });
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message }) => {
      const db = await pool.connect();
      try {
        await db.query("BEGIN");
        const claim = await db.query(
          "INSERT INTO handled_events (consumer, topic, event_id) VALUES ('ledger', $1, $2) ON CONFLICT DO NOTHING",
          [topic, identity(partition, message)]);
        if (claim.rowCount === 1) await apply(db, message); // your writes
        await db.query("COMMIT");
        db.release();
      } catch (error) {
        db.release(true); // closing the connection rolls back
        throw error;
      }
    },
  });
}

function identity(partition, { headers, offset }) {
  const header = (name) => headers?.[name]?.toString() ?? "";
  if (header("_watermill_message_uuid")) return `id ${header("_watermill_message_uuid")}`;
  if (header("ce_id")) return `ce ${header("ce_source")} ${header("ce_id")}`;
  return `at ${partition} ${offset}`;
}

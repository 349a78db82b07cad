// Applies each event once, with Npgsql and Confluent.Kafka, as docs/languages.md describes. It is not tested.

static async Task Consume(NpgsqlConnection db, string brokers, string topic, CancellationToken stop)
{
    using var kafka = new ConsumerBuilder<string, byte[]>(new ConsumerConfig
    {
        BootstrapServers = brokers, GroupId = $"ledger:{topic}",
        EnableAutoCommit = false, AutoOffsetReset = AutoOffsetReset.Earliest,
    }).Build();
    kafka.Subscribe(topic);
    while (true)
    {
        var record = kafka.Consume(stop);
        await using var tx = await db.BeginTransactionAsync();
        await using var claim = new NpgsqlCommand(
            "INSERT INTO handled_events (consumer, topic, event_id) VALUES ('ledger', $1, $2) ON CONFLICT DO NOTHING", db, tx)
        {
            Parameters = { new() { Value = topic }, new() { Value = Identity(record) } },
        };
        if (await claim.ExecuteNonQueryAsync() == 1) await Apply(tx, record); // your writes
        await tx.CommitAsync();
        kafka.Commit(record);
    }
}

static string Identity(ConsumeResult<string, byte[]> record)
{
    string Header(string name) =>
        record.Message.Headers.TryGetLastBytes(name, out var value) && value != null ? Encoding.UTF8.GetString(value) : "";
    if (Header("_watermill_message_uuid") != "") return $"id {Header("_watermill_message_uuid")}";
    if (Header("ce_id") != "") return $"ce {Header("ce_source")} {Header("ce_id")}";
    return $"at {record.Partition.Value} {record.Offset.Value}";
}

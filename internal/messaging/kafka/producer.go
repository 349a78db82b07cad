package kafka

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/messaging"
)

// producer is a watermill-kafka publisher for single records, and a batcher for runs. Both can be replaced under load.
type producer struct {
	kafka   Cluster
	timeout time.Duration
	mu      sync.Mutex
	current *connection
	closing sync.WaitGroup
}

type connection struct {
	publisher *wkafka.Publisher
	batcher   *batcher
	// room bounds the single records in flight, since sarama has no setting for a request's size.
	// All brokers share it, so under a small kafka.max_request_bytes a silent one delays the others.
	room    *semaphore.Weighted
	opened  time.Time
	cut     context.CancelFunc
	senders sync.WaitGroup
}

// sendContext carries a record's key and deadline through the publisher, which has a
// parameter for neither.
type sendContext struct {
	context.Context // it is one
	key             string
}

func (p *producer) send(ctx context.Context, run ...messaging.Record) error {
	conn, err := p.acquire() // a connection outlives the send that opens it
	if err != nil {
		return err
	}
	defer conn.senders.Done()
	if len(run) > 1 {
		return conn.batcher.send(ctx, run)
	}
	record := run[0]
	bytes := int64(min(requestBytesOf(record), p.kafka.requestBytes()))
	if !conn.room.TryAcquire(bytes) {
		turn, cancel := halfOf(ctx)
		defer cancel()
		if conn.room.Acquire(turn, bytes) != nil {
			return messaging.ErrUntried
		}
	}
	defer conn.room.Release(bytes)
	record.Message.SetContext(&sendContext{Context: ctx, key: record.Key})
	return conn.publisher.Publish(record.Topic, record.Message)
}

// halfOf bounds the wait for a turn, which must come early enough to leave the send a fair chance.
func halfOf(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}

// requestBytes is what the records of one request may take.
func (k Cluster) requestBytes() int {
	const header, kafkasDefault = 256, 100 << 20
	return cmp.Or(k.Config.MaxRequestBytes, kafkasDefault) - header
}

// requestBytesOf is the most that a record adds to a request.
func requestBytesOf(record messaging.Record) int {
	const topicAndPartition = 16
	return record.Bytes + len(record.Topic) + topicAndPartition
}

func (p *producer) acquire() (conn *connection, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		if p.current, err = p.connect(); err != nil {
			return nil, err
		}
	}
	p.current.senders.Add(1)
	return p.current, nil
}

func (p *producer) connect() (*connection, error) {
	ctx, cut := context.WithCancel(context.Background())
	cfg, limit := p.config(ctx), p.kafka.requestBytes()
	client, err := sarama.NewClient(p.kafka.addresses(), cfg)
	if err != nil {
		cut()
		return nil, err
	}
	publisher, err := wkafka.NewPublisher(wkafka.PublisherConfig{
		Brokers: p.kafka.addresses(), OverwriteSaramaConfig: cfg, Marshaler: recordMarshaler{}, Tracer: boundedSends{},
	}, watermill.NopLogger{})
	if err != nil {
		cut()
		return nil, errors.Join(err, client.Close())
	}
	return &connection{
		publisher: publisher, room: semaphore.NewWeighted(int64(limit)), opened: time.Now(), cut: cut,
		batcher: &batcher{client: client, batchBytes: p.kafka.Config.MaxMessageBytes, requestBytes: limit, leaders: map[*sarama.Broker]*leaderQueue{}},
	}, nil
}

func (p *producer) config(ctx context.Context) *sarama.Config {
	cfg := p.kafka.ClientConfig(ctx, p.timeout)
	cfg.Producer.RequiredAcks = sarama.WaitForAll
	cfg.Producer.Partitioner = newPartitioners(p.kafka.Config.Partitioner)
	_ = cfg.Producer.Compression.UnmarshalText([]byte(strings.ToLower(p.kafka.Config.Compression))) // the configuration allows only its names
	cfg.Producer.MaxMessageBytes = p.kafka.Config.MaxMessageBytes
	cfg.Producer.Timeout = p.timeout * 3 / 4
	cfg.Producer.Return.Successes = true
	cfg.Net.MaxOpenRequests = requestsInFlight
	// Retries are the outbox's: there they are counted, and stay inside the lease.
	cfg.Producer.Retry.Max = 0
	cfg.Producer.Retry.Backoff = 0
	return cfg
}

// retire has later sends use a new connection, unless this one is younger than minAge.
func (p *producer) retire(minAge time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn := p.current
	if conn == nil || time.Since(conn.opened) < minAge {
		return
	}
	p.current = nil
	p.closing.Go(func() {
		conn.senders.Wait()
		conn.cut()                 // or Close would wait for records that their senders gave up on
		_ = conn.publisher.Close() // it can only report those records
		conn.batcher.close()
	})
}

func (p *producer) close() {
	p.retire(0)
	p.closing.Wait()
}

type recordMarshaler struct{}

// recordHeaders are those that watermill-kafka's default marshaler makes, in far fewer allocations.
func recordHeaders(msg *message.Message) []sarama.RecordHeader {
	text := make([]byte, 0, 256)
	keep := func(value string) []byte {
		text = append(text, value...)
		return text[len(text)-len(value):]
	}
	headers := append(make([]sarama.RecordHeader, 0, 1+len(msg.Metadata)), sarama.RecordHeader{Key: keep(wkafka.UUIDHeaderKey), Value: keep(msg.UUID)})
	for name, value := range msg.Metadata {
		headers = append(headers, sarama.RecordHeader{Key: keep(name), Value: keep(value)})
	}
	return headers
}

// Marshal adds the key and the deadline to the record that watermill-kafka would make.
func (recordMarshaler) Marshal(topic string, msg *message.Message) (*sarama.ProducerMessage, error) {
	send := msg.Context().(*sendContext) // producer.send set it
	record := &sarama.ProducerMessage{Topic: topic, Value: sarama.ByteEncoder(msg.Payload), Headers: recordHeaders(msg), Metadata: send}
	if send.key != "" { // an empty key would be hashed, and put all keyless events on one partition
		record.Key = sarama.StringEncoder(send.key)
	}
	return record, nil
}

// boundedSends makes the publisher honour a record's context.
type boundedSends struct{ plainTracer }

func (boundedSends) WrapSyncProducer(_ *sarama.Config, p sarama.SyncProducer) sarama.SyncProducer {
	return boundedProducer{p.(sarama.SyncProducerContext)} // sarama promises it
}

type boundedProducer struct{ sarama.SyncProducerContext }

func (p boundedProducer) SendMessage(record *sarama.ProducerMessage) (int32, int64, error) {
	return p.SendMessageContext(record.Metadata.(*sendContext), record) // Marshal set it
}

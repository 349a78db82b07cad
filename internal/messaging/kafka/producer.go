package kafka

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
)

// producer is a watermill-kafka publisher that can be replaced under load.
type producer struct {
	kafka   Cluster
	timeout time.Duration
	mu      sync.Mutex
	current *connection
	closing sync.WaitGroup
}

type connection struct {
	publisher *wkafka.Publisher
	opened    time.Time
	cut       context.CancelFunc
	senders   sync.WaitGroup
}

// sendContext carries a record's key and deadline through the publisher, which has a
// parameter for neither.
type sendContext struct {
	context.Context // it is one
	key             string
}

func (p *producer) send(ctx context.Context, record messaging.Record) error {
	conn, err := p.acquire() // a connection outlives the send that opens it
	if err != nil {
		return err
	}
	defer conn.senders.Done()
	record.Message.SetContext(&sendContext{Context: ctx, key: record.Key})
	return conn.publisher.Publish(record.Topic, record.Message)
}

func (p *producer) acquire() (*connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		ctx, cut := context.WithCancel(context.Background())
		publisher, err := wkafka.NewPublisher(wkafka.PublisherConfig{
			Brokers: p.kafka.Config.Brokers, OverwriteSaramaConfig: p.config(ctx),
			Marshaler: recordMarshaler{}, Tracer: boundedSends{},
		}, watermill.NopLogger{})
		if err != nil {
			cut()
			return nil, err
		}
		p.current = &connection{publisher: publisher, opened: time.Now(), cut: cut}
	}
	p.current.senders.Add(1)
	return p.current, nil
}

func (p *producer) config(ctx context.Context) *sarama.Config {
	cfg := p.kafka.ClientConfig(ctx, p.timeout)
	cfg.Producer.RequiredAcks = sarama.WaitForAll
	cfg.Producer.Partitioner = sarama.NewMurmur2Partitioner
	if strings.EqualFold(p.kafka.Config.Partitioner, config.SaramaPartitioner) {
		cfg.Producer.Partitioner = sarama.NewHashPartitioner
	}
	_ = cfg.Producer.Compression.UnmarshalText([]byte(strings.ToLower(p.kafka.Config.Compression))) // the configuration allows only its names
	cfg.Producer.MaxMessageBytes = p.kafka.Config.MaxMessageBytes
	cfg.Producer.Timeout = p.timeout * 3 / 4
	cfg.Producer.Return.Successes = true
	// Records gather while requests are out, and fewer, larger requests cost both sides less.
	cfg.Net.MaxOpenRequests = 2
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
	})
}

func (p *producer) close() {
	p.retire(0)
	p.closing.Wait()
}

type recordMarshaler struct{}

// Marshal makes the record that watermill-kafka's default does, in far fewer allocations.
func (recordMarshaler) Marshal(topic string, msg *message.Message) (*sarama.ProducerMessage, error) {
	text := make([]byte, 0, 256)
	keep := func(value string) []byte {
		text = append(text, value...)
		return text[len(text)-len(value):]
	}
	headers := append(make([]sarama.RecordHeader, 0, 1+len(msg.Metadata)), sarama.RecordHeader{Key: keep(wkafka.UUIDHeaderKey), Value: keep(msg.UUID)})
	for name, value := range msg.Metadata {
		headers = append(headers, sarama.RecordHeader{Key: keep(name), Value: keep(value)})
	}
	send := msg.Context().(*sendContext) // producer.send set it
	record := &sarama.ProducerMessage{Topic: topic, Value: sarama.ByteEncoder(msg.Payload), Headers: headers, Metadata: send}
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

package messaging

import (
	"context"
	"net"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
)

// Kafka is a cluster, as one service reaches it.
type Kafka struct {
	Service string
	Config  config.Kafka
}

// ClientConfig returns the settings that all of Millrace's Kafka clients share. No network
// operation outlasts timeout, and every connection is cut when ctx ends.
func (k Kafka) ClientConfig(ctx context.Context, timeout time.Duration) *sarama.Config {
	cfg := sarama.NewConfig()
	cfg.ClientID = "millrace"
	cfg.Net.DialTimeout, cfg.Net.ReadTimeout, cfg.Net.WriteTimeout = timeout, timeout, timeout
	cfg.Net.Proxy.Enable = true
	cfg.Net.Proxy.Dialer = dialer{ctx: ctx, timeout: timeout}
	// Constructors then do not dial, so that a service starts while Kafka is down.
	cfg.Metadata.Full = false
	cfg.Metadata.Retry.Max = 0
	cfg.Metadata.RefreshFrequency = time.Minute
	cfg.Admin.Timeout = timeout
	return cfg
}

// dialer gives sarama, which takes no context, connections that end with one.
type dialer struct {
	ctx     context.Context // Dial has no parameter for it
	timeout time.Duration
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: d.timeout}).DialContext(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return cuttable{Conn: conn, forget: context.AfterFunc(d.ctx, func() { _ = conn.Close() })}, nil
}

type cuttable struct {
	net.Conn
	forget func() bool
}

func (c cuttable) Close() error {
	c.forget()
	return c.Conn.Close()
}

// plainTracer wraps nothing. watermill-kafka's tracing hook is the only way to the sarama
// objects inside it.
type plainTracer struct{}

func (plainTracer) WrapConsumer(c sarama.Consumer) sarama.Consumer { return c }

func (plainTracer) WrapPartitionConsumer(c sarama.PartitionConsumer) sarama.PartitionConsumer {
	return c
}

func (plainTracer) WrapConsumerGroupHandler(h sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	return h
}

func (plainTracer) WrapSyncProducer(_ *sarama.Config, p sarama.SyncProducer) sarama.SyncProducer {
	return p
}

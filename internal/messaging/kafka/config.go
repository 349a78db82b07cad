// Package kafka holds all that knows sarama: sending, consuming, and the workarounds for both.
package kafka

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/config"
)

// Cluster is a Kafka cluster, as one service reaches it.
type Cluster struct {
	Service string
	Config  config.Kafka
	learnt  *atomic.Pointer[[]string]
	refused *refusals
	shared  *sharedClient
	budget  *budget
	tokens  tokenSource // nil unless the login is by token
}

// ClientConfig returns the settings that all of Millrace's Kafka clients share. No network
// operation outlasts timeout, and every connection is cut when ctx ends.
func (k Cluster) ClientConfig(ctx context.Context, timeout time.Duration) *sarama.Config {
	cfg := sarama.NewConfig()
	cfg.ClientID = strings.TrimSuffix("millrace-"+k.Service, "-") // quotas go by it
	cfg.Net.DialTimeout, cfg.Net.ReadTimeout, cfg.Net.WriteTimeout = timeout, timeout, timeout
	cfg.Net.Proxy.Enable = true
	cfg.Net.Proxy.Dialer = dialer{ctx: ctx, timeout: timeout, tls: k.Config.TLS, login: k.Config.SASL, refused: k.refused}
	k.setLogin(ctx, cfg, timeout)
	// Constructors then do not dial, so that a service starts while Kafka is down.
	cfg.Metadata.Full = false
	cfg.Metadata.Retry.Max = 0
	cfg.Metadata.RefreshFrequency = time.Minute
	cfg.Admin.Timeout = timeout
	return cfg
}

package millrace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
)

// WithKafkaToken logs in to Kafka by SASL OAUTHBEARER, as Amazon MSK's IAM login needs. It takes
// the place of a token file or issuer in kafka.sasl, and Open refuses it beside a password. Off loopback
// it needs kafka.tls, or else kafka.sasl.allow_cleartext.
//
// token is called for each new connection and each time a broker wants a new login, from several
// goroutines at once, so it should cache a token that is costly to get. While it fails, panics or
// outlasts its context, events wait and the log quotes its error, which must hold no secret.
func WithKafkaToken(token func(context.Context) (string, error)) Option {
	return func(o *options) { o.KafkaToken = &token }
}

// kafkaCluster also clears the settings that WithKafkaToken replaces, so that their files need not exist.
func kafkaCluster(o options, settings *config.Config) (kafka.Cluster, error) {
	cluster := kafka.NewCluster(settings.Service, settings.Kafka)
	switch login := settings.Kafka.SASL; {
	case o.KafkaToken == nil:
		return cluster, nil
	case *o.KafkaToken == nil:
		return cluster, fmt.Errorf("WithKafkaToken: %w", errNilFunction)
	case login.Username+login.Password+login.PasswordFile != "", login.Mechanism != "" && !strings.EqualFold(login.Mechanism, config.OAuthBearer):
		return cluster, errors.New("WithKafkaToken logs in by token, but kafka.sasl is set for a password: remove one of them")
	}
	settings.Kafka.SASL = config.SASL{}
	cluster = cluster.WithToken(*o.KafkaToken)
	if err := config.CheckCleartext(cluster.Config.TLS, cluster.Config.SASL, cluster.Config.Brokers...); err != nil {
		return cluster, fmt.Errorf("WithKafkaToken: %w", err)
	}
	return cluster, nil
}

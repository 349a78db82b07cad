package kafka

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/millrace/millrace/internal/config"
)

func (k Cluster) setLogin(ctx context.Context, cfg *sarama.Config, timeout time.Duration) {
	sasl, login := &cfg.Net.SASL, k.Config.SASL
	sasl.Enable = login.Mechanism != ""
	sasl.Mechanism = sarama.SASLMechanism(strings.ToUpper(login.Mechanism))
	sasl.User, sasl.Password = login.Username, cmp.Or(login.Password, "unread") // sarama demands one, even if a file will replace it
	sasl.TokenProvider = tokenProvider{ctx: ctx, timeout: timeout, source: k.tokens}
	hash := scram.SHA256
	if strings.EqualFold(login.Mechanism, config.ScramSHA512) {
		hash = scram.SHA512
	}
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramLogin{hash: hash, login: login} }
}

type scramLogin struct {
	*scram.ClientConversation
	hash  scram.HashGeneratorFcn
	login config.SASL
}

// Begin skips SASLprep, as Kafka does. With it, some passwords that are not ASCII would not
// match, and others would be quoted in an error.
func (s *scramLogin) Begin(user, _, authzID string) error {
	password, err := config.LoadSASLPassword(s.login)
	if err != nil {
		return credentialError{err}
	}
	client, err := s.hash.NewClientUnprepped(user, password, authzID)
	if err != nil {
		return err
	}
	s.ClientConversation = client.NewConversation()
	return nil
}

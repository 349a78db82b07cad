package kafka

import (
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/millrace/millrace/internal/config"
)

func setLogin(cfg *sarama.Config, login config.SASL) {
	sasl := &cfg.Net.SASL
	sasl.Enable = login.Mechanism != ""
	sasl.Mechanism = sarama.SASLMechanism(strings.ToUpper(login.Mechanism))
	sasl.User, sasl.Password = login.Username, login.Password
	hash := scram.SHA256
	if strings.EqualFold(login.Mechanism, config.ScramSHA512) {
		hash = scram.SHA512
	}
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramLogin{hash: hash} }
}

type scramLogin struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

// Begin skips SASLprep, as Kafka does. With it, some passwords that are not ASCII would not
// match, and others would be quoted in an error.
func (s *scramLogin) Begin(user, password, authzID string) error {
	client, err := s.hash.NewClientUnprepped(user, password, authzID)
	if err != nil {
		return err
	}
	s.ClientConversation = client.NewConversation()
	return nil
}

package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	warningstore "github.com/millrace/millrace/internal/store/warnings"
	"github.com/millrace/millrace/internal/wait"
)

// Compacts reports whether a topic with this cleanup.policy removes records from the middle of its log.
func Compacts(cleanupPolicy string) bool { return strings.Contains(cleanupPolicy, "compact") }

func (r logReader) isCompacted() (bool, error) {
	const policy = "cleanup.policy"
	request := &sarama.DescribeConfigsRequest{
		Version: 2, Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: r.sub.Topic, ConfigNames: []string{policy}}},
	}
	response, err := askCoordinator(r, func(b *sarama.Broker) (*sarama.DescribeConfigsResponse, error) { return b.DescribeConfigs(request) })
	switch {
	case err != nil:
		return false, err
	case len(response.Resources) != 1:
		return false, sarama.ErrIncompleteResponse
	case response.Resources[0].ErrorCode != 0:
		return false, sarama.KError(response.Resources[0].ErrorCode)
	}
	return slices.ContainsFunc(response.Resources[0].Configs, func(c *sarama.ConfigEntry) bool { return c.Name == policy && Compacts(c.Value) }), nil
}

// warnOfCompaction keeps a warning up while the topic is compacted, until ctx ends. A service that may not
// ask does so only once, and `millrace doctor` says that the topic's settings are unchecked.
func (s *subscription) warnOfCompaction(ctx context.Context) {
	if s.AllowGaps {
		return
	}
	for logged := false; ; {
		compacted, err := s.reader.isCompacted()
		if errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
			return
		}
		if compacted {
			if !logged {
				s.log.Warn("the topic is compacted, so the handler may miss events: turn that off, or use HandlerAllowGaps")
			}
			logged = true
			bounded, cancel := context.WithTimeout(ctx, storeTimeout)
			err = warningstore.RaiseWarning(bounded, s.Store, warningstore.Warning{Kind: warningstore.TopicCompacted, Subscription: s.Subscription})
			cancel()
		}
		rest := warningstore.WarningRefresh
		if err != nil { // other loops report an outage
			rest /= 6
		}
		if !wait.Sleep(ctx, rest) {
			return
		}
	}
}

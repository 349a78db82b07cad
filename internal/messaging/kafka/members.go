package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	warningstore "github.com/millrace/millrace/internal/store/warnings"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// member is what a consumer tells the rest of its group. Replicas all say the same.
type member struct {
	Service  string `json:"millrace_service"`
	Schema   string `json:"millrace_schema"`
	Consumer string `json:"millrace_consumer"`
}

func (m member) userData() []byte {
	data, _ := json.Marshal(m) // strings always encode
	return data
}

func (r logReader) members() ([]*sarama.GroupMemberDescription, error) {
	return askCoordinator(r, func(b *sarama.Broker) (members []*sarama.GroupMemberDescription, err error) {
		described, err := b.DescribeGroups(&sarama.DescribeGroupsRequest{Groups: []string{r.group}})
		if err != nil {
			return nil, err
		}
		for _, group := range described.Groups {
			if !errors.Is(group.Err, sarama.ErrNoError) && !errors.Is(group.Err, sarama.ErrGroupIDNotFound) {
				return nil, group.Err
			}
			members = slices.AppendSeq(members, maps.Values(group.Members))
		}
		return members, nil
	})
}

// strangers names the services that take a share of the topic and are not replicas of self. A member
// that does not say who it is may be the consumer that self is replacing, so it is not among them.
func (r logReader) strangers(self member) (map[string]bool, error) {
	members, err := r.members()
	services := map[string]bool{}
	for _, described := range members {
		var other member
		metadata, err := described.GetMemberMetadata()
		if err == nil && metadata != nil && slices.Contains(metadata.Topics, r.sub.Topic) &&
			json.Unmarshal(metadata.UserData, &other) == nil && other.Service != "" && other != self {
			services[telemetry.Printable(other.Service, 200)] = true
		}
	}
	return services, err
}

// warnOfStrangers keeps a warning up for each stranger in the group, until ctx ends. Whoever
// joins starts a new session, so a group that has none needs no second look.
func (s *subscription) warnOfStrangers(ctx context.Context) {
	for logged := false; ; {
		services, err := s.reader.strangers(s.self)
		if ctx.Err() != nil || (err == nil && len(services) == 0) {
			return
		}
		for service := range services {
			if !logged {
				s.log.Error("another service or database shares this consumer group, so each gets only some of the events: rename one consumer",
					"group", s.Group, "other_service", service)
			}
			bounded, cancel := context.WithTimeout(ctx, storeTimeout)
			err = errors.Join(err, warningstore.RaiseWarning(bounded, s.Store, warningstore.Warning{Kind: warningstore.SharedGroup, Subscription: s.Subscription, OtherService: service}))
			cancel()
		}
		logged = logged || len(services) > 0
		if err != nil && ctx.Err() == nil {
			s.Telemetry.Quiet.Warn("cannot check who shares a consumer group", "group", s.Group, "error", telemetry.ErrorText(err))
		}
		if !wait.Sleep(ctx, warningstore.WarningRefresh) {
			return
		}
	}
}

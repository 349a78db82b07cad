package kafka

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// member is what a consumer tells the rest of its group. Replicas all say the same.
type member struct {
	Service string `json:"millrace_service"`
	Schema  string `json:"millrace_schema"`
}

func (m member) userData() []byte {
	data, _ := json.Marshal(m) // strings always encode
	return data
}

// strangers names the services in the group that are not replicas of self. A member that
// does not say who it is may be an older build of self, so it is not among them.
func (r logReader) strangers(self member) (map[string]bool, error) {
	return askCoordinator(r, func(b *sarama.Broker) (map[string]bool, error) {
		described, err := b.DescribeGroups(&sarama.DescribeGroupsRequest{Groups: []string{messaging.GroupID(r.sub)}})
		if err != nil {
			return nil, err
		}
		services := map[string]bool{}
		for _, group := range described.Groups {
			if !errors.Is(group.Err, sarama.ErrNoError) {
				return nil, group.Err
			}
			for _, described := range group.Members {
				var other member
				metadata, err := described.GetMemberMetadata()
				if err == nil && metadata != nil && json.Unmarshal(metadata.UserData, &other) == nil && other.Service != "" && other != self {
					services[telemetry.Printable(other.Service, 200)] = true
				}
			}
		}
		return services, nil
	})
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
					"group", messaging.GroupID(s.Subscription), "other_service", service)
			}
			bounded, cancel := context.WithTimeout(ctx, storeTimeout)
			err = errors.Join(err, s.Store.RaiseWarning(bounded, store.Warning{Kind: store.SharedGroup, Subscription: s.Subscription, OtherService: service}))
			cancel()
		}
		logged = logged || len(services) > 0
		if err != nil && ctx.Err() == nil {
			s.Telemetry.Quiet.Warn("cannot check who shares a consumer group", "group", messaging.GroupID(s.Subscription), "error", telemetry.ErrorText(err))
		}
		if !wait.Sleep(ctx, store.WarningRefresh) {
			return
		}
	}
}

package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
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

func (s Source) member(ctx context.Context, sub inboxstore.Subscription) (member, error) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	schema, err := consumerstore.Identity(bounded, s.Store)
	return s.memberIn(schema, sub), err
}

func (s Source) memberIn(schema string, sub inboxstore.Subscription) member {
	return member{Service: s.Kafka.Service, Schema: schema, Consumer: sub.Consumer}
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

// company is who shares a topic in a group. A member that does not say who it is may be the
// consumer that self is replacing, so it is left out.
type company struct {
	strangers map[string]bool // the services that do not say what self says
	alike     int             // the members that do, with self
}

func (r logReader) company(self member) (company, error) {
	members, err := r.members()
	found := company{strangers: map[string]bool{}}
	for _, described := range members {
		var other member
		metadata, err := described.GetMemberMetadata()
		switch {
		case err != nil || metadata == nil || !slices.Contains(metadata.Topics, r.sub.Topic):
		case json.Unmarshal(metadata.UserData, &other) != nil || other.Service == "":
		case other == self:
			found.alike++
		default:
			found.strangers[telemetry.Printable(other.Service, 200)] = true
		}
	}
	return found, err
}

// warnOfStrangers keeps a warning up for each stranger in the group, until ctx ends. Whoever
// joins starts a new session, so a group that has none needs no second look.
func (s *subscription) warnOfStrangers(ctx context.Context) {
	for logged := false; ; {
		found, err := s.reader.company(s.self)
		if len(found.strangers) == 0 && found.alike > 1 && s.hasCopy(ctx, found.alike) {
			found.strangers[s.self.Service] = true
		}
		if ctx.Err() != nil || (err == nil && len(found.strangers) == 0) {
			return
		}
		for service := range found.strangers {
			if !logged {
				s.log.Error("another service or database shares this consumer group, so each gets only some of the events: rename one consumer",
					"group", s.Group, "other_service", service)
			}
			bounded, cancel := context.WithTimeout(ctx, storeTimeout)
			err = errors.Join(err, warningstore.RaiseWarning(bounded, s.Store, warningstore.Warning{Kind: warningstore.SharedGroup, Subscription: s.Subscription, OtherService: service}))
			cancel()
		}
		logged = logged || len(found.strangers) > 0
		if err != nil && ctx.Err() == nil {
			s.Telemetry.Quiet.Warn("cannot check who shares a consumer group", "group", s.Group, "error", telemetry.ErrorText(err))
		}
		if !wait.Sleep(ctx, warningstore.WarningRefresh) {
			return
		}
	}
}

// hasCopy reports whether one of that many members runs on a copy of the database. It says all that a
// replica says, but its heartbeats go elsewhere. Rows that were copied with the database only grow older.
func (s *subscription) hasCopy(ctx context.Context, members int) bool {
	began, patience := time.Now(), consumerstore.HeartbeatLifetime
	for wait.Sleep(ctx, saveEvery) {
		bounded, cancel := context.WithTimeout(ctx, storeTimeout)
		pulses, err := consumerstore.Pulses(bounded, s.Store, s.Subscription)
		cancel()
		var believed, beating int
		for _, pulse := range pulses {
			if pulse.State != consumerstore.ReplicaPaused && pulse.Age < consumerstore.HeartbeatLifetime {
				believed++
			}
			if pulse.State == consumerstore.ReplicaConsuming && pulse.Age < time.Since(began) {
				beating++
			}
		}
		if believed >= members { // one may have been killed since it joined, which ends the session in time
			patience = consumerstore.HeartbeatLifetime + s.Kafka.Config.SessionTimeout
		}
		switch {
		case beating >= members:
			return false
		case err != nil || beating == 0 || believed == 0: // our own heartbeat is missing too
			began = time.Now()
		case time.Since(began) > patience:
			return true
		}
	}
	return false
}

package millrace

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// groupOptions are what a handler asks of its Kafka consumer group.
type groupOptions struct {
	group                   string
	groupSet, startAtNewest bool
}

// HandlerGroup sets the id of the handler's Kafka consumer group, which is otherwise the consumer's
// name, a colon and the topic. Use it where a cluster's access rules prescribe the id, or to go on
// from the offsets of a consumer that Millrace replaces. The inbox still goes by the consumer's name.
//
// It is an error under [Client.NewInbox] and [WithTransport], where the subscriber is yours.
func HandlerGroup(id string) HandlerOption {
	return func(o *handlerOptions) { o.group, o.groupSet = id, true }
}

// HandlerStartAtNewest makes a new consumer pass over the records that the topic holds when it first
// starts. It does so once: after that, the consumer misses nothing that is written while it is
// down. It has no effect on a group that has offsets, or on a consumer that has saved a position.
//
// It is an error under [Client.NewInbox] and [WithTransport], where the subscriber is yours.
func HandlerStartAtNewest() HandlerOption {
	return func(o *handlerOptions) { o.startAtNewest = true }
}

// groupOf returns the group of a new subscription, or none if the subscriber is the user's.
func (c *Client) groupOf(s subscribing, o groupOptions) (string, error) {
	if s.direct && (o.groupSet || o.startAtNewest) {
		return "", errors.New("HandlerGroup and HandlerStartAtNewest need Millrace's own Kafka consumer: set the same on your subscriber")
	} else if s.direct {
		return "", nil
	} else if err := checkName("id of HandlerGroup", o.group); o.groupSet && err != nil {
		return "", err
	}
	group := cmp.Or(o.group, messaging.GroupID(inboxstore.Subscription{Consumer: s.consumer, Topic: s.topic}))
	for sub, other := range c.inboxes {
		if sub.Topic == s.topic && other.Group == group {
			return "", fmt.Errorf("consumers %q and %q would share group %q, and each get only some of the events of topic %q", sub.Consumer, s.consumer, group, s.topic)
		}
	}
	return group, nil
}

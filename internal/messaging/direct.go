package messaging

import (
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
)

// DirectRecord checks e, which has its ID, and returns the record that the service source would send for it.
func DirectRecord(e Event, source string) (Record, error) {
	if err := e.check(); err != nil {
		return Record{}, err
	}
	msg := message.NewMessage(e.ID, e.Payload)
	msg.Metadata = WireHeaders(e, source, time.Now())
	return Record{Topic: e.Topic, Key: e.Key, Message: msg}, nil
}

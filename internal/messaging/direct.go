package messaging

import (
	"context"
	"time"
)

// SendDirect checks e, which has its ID, and sends it as the service source would, with no outbox.
func SendDirect(ctx context.Context, to Destination, e Event, source string) error {
	out, err := fromEvent(e)
	if err != nil {
		return err
	} else if err := out.check(); err != nil {
		return err
	}
	out.Metadata = WireHeaders(e, source, time.Now())
	out.SetContext(WithPlacement(ctx, Placement{Key: e.Key}))
	return to.Publish(e.Topic, out.Message)
}

package main

import (
	"context"
	"fmt"
	"time"
)

// distance is the round trip between two regions.
const distance = 20 * time.Millisecond

// distant is inbox, with the consumer behind a link that delays the broker's replies.
func distant(name string, b backlog, c consumer) entry {
	e := inbox(name, b, c)
	e.measure = func(ctx context.Context, t *trial) (s sample, err error) {
		if c.link, err = startSlowLink(t, &slowLink{delay: distance}); err != nil {
			return s, err
		}
		if s, err = inbox(name, b, c).measure(ctx, t); err != nil {
			return s, err
		}
		if returned := c.link.returned.Load(); returned < int64(b.events.count*b.events.bytes) {
			return s, fmt.Errorf("the consumer went round the link, which carried only %d bytes", returned)
		}
		return s, nil
	}
	return e
}

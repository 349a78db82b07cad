package messaging

import (
	"maps"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// HeaderNames are the headers in which a stranger puts an event's id and its type. Either may be empty.
type HeaderNames struct{ ID, Type string }

// valueIn is empty for Millrace's own records, whose publisher may have copied a stranger's headers.
func valueIn(d inboxstore.Delivery, name string) string {
	if name == "" || d.Distinction == "" && d.Headers[headerID] == d.ID && d.Headers[headerType] != "" {
		return ""
	}
	return d.Headers[name]
}

// Identified is d under the id in the named header. If that is its id already, d keeps its
// identity, which also tells its source from others.
func (n HeaderNames) Identified(d inboxstore.Delivery) inboxstore.Delivery {
	if id := valueIn(d, n.ID); id != "" && id != eventID(d) {
		d = inboxstore.Delivery{ID: id, Key: d.Key, Headers: d.Headers, Payload: d.Payload, Place: d.Place}
	}
	return d
}

// Typed is d with the named type where TypeOf looks first, so that operators see it if d parks.
func (n HeaderNames) Typed(d inboxstore.Delivery) inboxstore.Delivery {
	if named := valueIn(d, n.Type); named != "" && named != d.Headers[headerType] {
		d.Headers = maps.Clone(d.Headers)
		d.Headers[headerType] = named
	}
	return d
}

package messaging

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Cause is why a transaction runs. The same cause gives the same ids to what is published and enqueued, so
// that work which a restored database has undone is a repeat to those who saw it. A nil Cause draws random ids.
//
// Ids must stay the same from release to release. A Cause serves one call of a handler or a hook.
type Cause struct {
	// identity and salt tell it from all other causes in its service.
	identity, salt string
	// id is the event's or the run's.
	id string
	// key is the event's.
	key string
	// stated is the event's ce_time, and recorded its record's timestamp. Either may be missing.
	stated   string
	recorded time.Time
	// payload is the event's, which tells it from another under its id if it has no time.
	payload []byte

	mu    sync.Mutex
	drawn map[string]uint64 // never counted back, so a savepoint cannot give one id twice
}

// EventCause is the handling of d, whose identity in its subscription is given.
func EventCause(identity, salt string, d inboxstore.Delivery) *Cause {
	return &Cause{identity: identity, salt: salt, id: d.ID, key: d.Key, stated: d.Headers[headerTime], recorded: d.Place.V.Time, payload: d.Payload}
}

// FailureCause is the failure hook of a run, which commits once. The run's own transactions have no
// cause: there may be many, and nothing tells one that is done again from one that is new.
func FailureCause(runID string) *Cause { return &Cause{identity: "failure of " + runID, id: runID} }

// Event returns the label of the event's id, and the hash by which a search finds what it has led to.
func (c *Cause) Event() (label string, hash []byte) {
	return inboxstore.Delivery{ID: c.id}.Label(), inboxstore.KeyHash(cmp.Or(c.key, c.id))
}

// EventID returns the id of the next event of that topic, key and type.
func (c *Cause) EventID(service, topic, key, kind string) string {
	return c.draw(service, "event", topic, key, kind)
}

// RunID returns the id of the next run of that kind and unique key.
func (c *Cause) RunID(service, kind, uniqueKey string) string {
	return c.draw(service, "run", kind, uniqueKey)
}

// draw counts each subject apart, so that the order among different ones does not matter.
func (c *Cause) draw(subject ...string) string {
	if c == nil {
		return uuid.Must(uuid.NewV7()).String()
	}
	text := appendParts(make([]byte, 0, 256), subject...)
	text = binary.BigEndian.AppendUint64(text, c.count(string(text)))
	// An id that comes again after the inbox has forgotten it may be a new event's, so its time counts too.
	written := c.written()
	if text = appendParts(text, c.identity, c.salt, strconv.FormatInt(written, 10)); written == 0 {
		text = append(text, c.payload...)
	}
	sum := sha256.Sum256(text)
	id := uuid.UUID(sum[:16])
	if own, err := uuid.Parse(c.id); err == nil && own.Version() == 7 {
		copy(id[:6], own[:])
	} else {
		copy(id[:6], binary.BigEndian.AppendUint64(nil, uint64(max(written, 0)))[2:])
	}
	id[6], id[8] = id[6]&0x0f|0x70, id[8]&0x3f|0x80 // the version and the variant
	return id.String()
}

func (c *Cause) count(subject string) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drawn == nil {
		c.drawn = map[string]uint64{}
	}
	c.drawn[subject]++
	return c.drawn[subject]
}

// written is when the event was published, in milliseconds of Unix time, or 0.
func (c *Cause) written() int64 {
	if at := statedOr(c.stated, c.recorded); !at.IsZero() {
		return at.UnixMilli()
	}
	return 0
}

func appendParts(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return text
}

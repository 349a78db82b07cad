// Package order lets a consumer check each aggregate's order itself. It does no I/O.
//
// A forwarder puts a Stamp on each keyed event. For each key, a consumer keeps the Marks of the
// last events that it let in, and Decide compares the two.
package order

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
)

// Header is the record's header that holds the stamp.
const Header = "millrace_order"

// Stamp is an event's place in its aggregate.
type Stamp struct {
	Aggregate
	Position int64
	// Previous is the position of the last event before this one that was not skipped, or 0.
	Previous int64
	// Time is when the event got its position, in microseconds of Unix time. It rises with the position,
	// unless the producer's database was restored. It is negative on a row from before schema 8, which has only
	// a time of creation that need not rise.
	Time     int64
	Replayed bool
}

// Aggregate tells apart the aggregates that share a topic and a key. Outbox is the id of the producer's
// schema, in hexadecimal. Lane changes when the key is erased.
type Aggregate struct {
	Outbox string
	Lane   int64
}

// At is Time as a time.
func (s Stamp) At() time.Time { return time.UnixMicro(s.published()) }

// Numbered is the time by which events of one aggregate compare. It is 0 if that is unknown.
func (s Stamp) Numbered() int64 { return max(0, s.Time) }

func (s Stamp) published() int64 { return max(s.Time, -s.Time) }

// Encode returns the header's value. Its checksum fails on a header that was copied to another event.
func (s Stamp) Encode(topic, key, id string) string {
	text := appendFields(make([]byte, 0, 160), s.Outbox, s.Replayed, s.Lane, s.Position, s.Previous, s.Time)
	sum := checksum(text, topic, key, id)
	return string(strconv.AppendUint(append(text, '.'), sum, 16))
}

// LongestHeader bounds what Encode returns.
const LongestHeader = longestOutbox + 4*(1+20) + 2 + 1 + 8

const longestOutbox = 32

// Parse reports false unless header is the stamp of this very event.
func Parse(header, topic, key, id string) (s Stamp, valid bool) {
	end := strings.LastIndexByte(header, '.')
	if end < 0 {
		return s, false
	} else if sum, err := strconv.ParseUint(header[end+1:], 16, 32); err != nil || sum != checksum(append(make([]byte, 0, 160), header[:end]...), topic, key, id) {
		return s, false
	}
	valid = parseFields(header[:end], &s.Outbox, &s.Replayed, &s.Lane, &s.Position, &s.Previous, &s.Time)
	if key == "" { // only a replay has a stamp then, for the sake of its time
		return Stamp{Time: s.Time, Replayed: true}, valid && s.Replayed
	}
	return s, valid && 0 <= s.Previous && s.Previous < s.Position
}

// checksum separates its parts by NUL, which none of them holds in an outbox. It appends them to text, the stamp's fields.
func checksum(text []byte, topic, key, id string) uint64 {
	for _, part := range [...]string{topic, key, id} {
		text = append(append(text, 0), part...)
	}
	return uint64(crc32.ChecksumIEEE(text))
}

// Missing names the positions after one and up to another, as in "positions 3 to 5".
func Missing(after, upTo int64) string {
	if upTo == after+1 {
		return fmt.Sprintf("position %d", upTo)
	}
	return fmt.Sprintf("positions %d to %d", after+1, upTo)
}

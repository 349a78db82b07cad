package main

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
)

const (
	eventType = "Measured"
	keyPrefix = "aggregate-"
	idHeader  = "_watermill_message_uuid"

	// The times in ids, in milliseconds, are those of eight events a second.
	firstIDTime, idInterval = 1_800_000_000_000, 125

	maxBatchEvents = 1000
	maxBatchBytes  = 16 << 20
)

type event struct {
	id, key string
	payload []byte
}

// events is a series in which each event follows from its number, so that every contender
// gets the same ones and checking needs no copy. The aggregates take turns.
type events struct {
	count, aggregates, bytes int
	tenfold                  bool // only a tenth of a payload is random, so it compresses to that
	keyless                  bool // each is an aggregate of its own, so there must be as many
}

func (e events) String() string {
	if e.keyless {
		return fmt.Sprintf("%d events of %d B, with no key", e.count, e.bytes)
	}
	return fmt.Sprintf("%d events of %d B, %d aggregates", e.count, e.bytes, e.aggregates)
}

func (e events) at(number int) event {
	made := event{id: idOf(number), payload: e.payload(number)}
	if !e.keyless {
		made.key = keyPrefix + strconv.Itoa(number%e.aggregates)
	}
	return made
}

func (e events) payload(number int) []byte {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], uint64(number))
	payload := make([]byte, e.bytes)
	random := payload
	if e.tenfold {
		random = payload[:e.bytes/10]
	}
	_, _ = rand.NewChaCha8(seed).Read(random) // It cannot fail.
	return payload
}

func (e events) numberOf(id string) (number int, ok bool) {
	number, err := strconv.Atoi(id[strings.LastIndexByte(id, '-')+1:])
	return number, err == nil && number < e.count && id == idOf(number)
}

// idOf is a UUIDv7, as Millrace's ids are, which ends in the number.
func idOf(number int) string {
	at := firstIDTime + int64(number)*idInterval
	return fmt.Sprintf("%08x-%04x-7000-8000-%012d", at>>16, at&0xffff, number)
}

func (e events) batchSize() int { return max(1, min(maxBatchEvents, maxBatchBytes/e.bytes)) }

// batches yields the events in order, a transaction's worth at a time.
func (e events) batches() iter.Seq[[]event] {
	size := e.batchSize()
	return func(yield func([]event) bool) {
		for first := 0; first < e.count; first += size {
			batch := make([]event, min(size, e.count-first))
			for i := range batch {
				batch[i] = e.at(first + i)
			}
			if !yield(batch) {
				return
			}
		}
	}
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An outcome is what a writer was told about its transaction.
type outcome string

const (
	committed  outcome = "committed"
	rolledBack outcome = "rolled_back"
	unknown    outcome = "unknown" // also when the writer died first
)

// A history is all that a run recorded. Times are Unix milliseconds on one machine.
type history struct {
	transactions map[string]*transaction
	events       map[string]*event
	records      []sighting          // in Kafka, each partition in order
	effects      []sighting          // in the consumers' table, in order
	steps        []step              // in the workers' table, in order
	struck       int64               // when the first fault began
	heals        []int64             // when each round of faults was over
	outcomes     map[string][]string // of the runs that each transaction enqueued
	stepPause    int64               // how long the workload itself waits before each step
	skips        map[string]int64    // when an operator gave up on each of these events
	deadlines    map[string]*deadline
	// Follow-on events are those that handlers and cancels publish: as their committed rows list them, in
	// Kafka, and in the table of their own consumer. The last two hold the deadlines as well.
	followOns, followOnRecords, followOnEffects []sighting
}

type transaction struct {
	id, writer string
	steps      int // of the run that it enqueued, if any
	told       outcome
	events     []*event
	versions   map[string]int64 // its state rows: by key, its place in commit order
	at         int64            // when it wrote them
	confirmed  int64            // when the writer had heard that it committed, if it did
}

// happened goes by the database's state rows, whatever the writer was told.
func (t *transaction) happened() bool { return len(t.versions) > 0 }

type event struct {
	id, key, digest string
	transaction     *transaction // nil for a follow-on event
}

type sighting struct {
	id, key, digest string
	partition       int
	at              int64
}

type step struct {
	transaction string
	number      int
	at          int64
}

func readHistory(r io.Reader) (*history, error) {
	h := &history{
		transactions: map[string]*transaction{}, events: map[string]*event{}, outcomes: map[string][]string{}, skips: map[string]int64{},
		deadlines: map[string]*deadline{},
	}
	lines := bufio.NewScanner(r)
	for number := 1; lines.Scan(); number++ {
		kind, fields, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		if err := h.add(kind, fields); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", number, kind, err)
		}
	}
	return h, lines.Err()
}

func (h *history) add(kind, fields string) (err error) {
	var s sighting
	switch kind {
	case "":
	case "begin":
		return h.begin(fields)
	case "end":
		return h.end(fields)
	case "row":
		return h.row(fields)
	case "deadline":
		return h.setDeadline(fields)
	case "cancel":
		return h.cancelDeadline(fields)
	case "record":
		return addRecord(&h.records, fields)
	case "effect":
		return addRow(&h.effects, fields)
	case "follow-on":
		return addRow(&h.followOns, fields)
	case "follow-on-record":
		return addRecord(&h.followOnRecords, fields)
	case "follow-on-effect":
		return addRow(&h.followOnEffects, fields)
	case "skipped":
		_, err = fmt.Sscanln(fields, &s.id, &s.at)
		h.skips[s.id] = s.at
	case "step":
		var done step
		_, err = fmt.Sscanln(fields, &done.transaction, &done.number, &done.at)
		h.steps = append(h.steps, done)
	case "outcome":
		var ended string
		_, err = fmt.Sscanln(fields, &s.id, &ended)
		h.outcomes[s.id] = append(h.outcomes[s.id], ended)
	case "pause":
		_, err = fmt.Sscanln(fields, &h.stepPause)
	case "struck":
		_, err = fmt.Sscanln(fields, &h.struck)
	case "healed":
		_, err = fmt.Sscanln(fields, &s.at)
		h.heals = append(h.heals, s.at)
	default:
		return errors.New("no such kind of line")
	}
	return err
}

func addRecord(to *[]sighting, fields string) error {
	var s sighting
	_, err := fmt.Sscanln(fields, &s.id, &s.key, &s.digest, &s.partition, &s.at)
	*to = append(*to, s)
	return err
}

func addRow(to *[]sighting, fields string) error {
	var s sighting
	_, err := fmt.Sscanln(fields, &s.id, &s.key, &s.digest, &s.at)
	*to = append(*to, s)
	return err
}

// begin reads "TRANSACTION WRITER STEPS KEY:DIGEST...". The nth event's id is TRANSACTION/n, from 0.
func (h *history) begin(fields string) error {
	t := &transaction{told: unknown, versions: map[string]int64{}}
	if _, err := fmt.Sscan(fields, &t.id, &t.writer, &t.steps); err != nil {
		return err
	}
	if h.transactions[t.id] != nil {
		return fmt.Errorf("transaction %q began twice", t.id)
	}
	h.transactions[t.id] = t
	for n, field := range strings.Fields(fields)[3:] {
		key, digest, ok := strings.Cut(field, ":")
		if !ok {
			return fmt.Errorf("%q is not KEY:DIGEST", field)
		}
		e := &event{id: fmt.Sprintf("%s/%d", t.id, n), key: key, digest: digest, transaction: t}
		t.events, h.events[e.id] = append(t.events, e), e
	}
	return nil
}

func (h *history) end(fields string) error {
	t, rest, err := h.named(fields)
	if err != nil {
		return err
	}
	told, at, _ := strings.Cut(rest, " ")
	if t.told = outcome(told); !slices.Contains([]outcome{committed, rolledBack, unknown}, t.told) {
		return fmt.Errorf("%q is no outcome", rest)
	}
	if t.told == committed {
		_, err = fmt.Sscanln(at, &t.confirmed)
	}
	return err
}

func (h *history) row(fields string) error {
	t, rest, err := h.named(fields)
	if err != nil {
		return err
	}
	var key string
	var version int64
	_, err = fmt.Sscanln(rest, &key, &version, &t.at)
	t.versions[key] = version
	return err
}

func (h *history) named(fields string) (t *transaction, rest string, err error) {
	id, rest, _ := strings.Cut(fields, " ")
	if t = h.transactions[id]; t == nil {
		return nil, "", fmt.Errorf("transaction %q never began", id)
	}
	return t, rest, nil
}

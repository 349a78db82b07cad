package millracetest

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"strings"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

const maxListed = 10

//go:embed snapshot.sql
var snapshotSQL string

// row is an event or a run. Its worker is a consumer's name or a job's kind.
type row struct {
	state, topic, worker, id, lastError string
	rests                               bool // nothing happens to it until more time passes
}

// work describes events and runs, a line each.
type work struct {
	failed []string
	// failedLast is reported once nothing else is left: a failed run whose hook has committed and may have set off
	// more, and an event that the check of order holds, whose missing ones may be on their way.
	failedLast []string
	pending    []string // under way, or due
	resting    []string // to come after a backoff, or behind a failure
	retryWaits bool     // a run is among the resting
}

func (s *Service) snapshot(ctx context.Context) (all []row, err error) {
	rows, err := s.DB().QueryContext(ctx, s.dialect.render(snapshotSQL), s.retryParked.Seconds())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.state, &r.topic, &r.worker, &r.id, &r.lastError, &r.rests); err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, rows.Err()
}

func judge(rows []row, consumers map[string][]string, ended deliveries) work {
	w, committed := work{pending: undelivered(rows, consumers, ended.passedOver)}, 0
	for _, r := range rows {
		switch r.state {
		case "received":
			committed++
		case "skipped", "parked", "queued", "waiting", "late": // in the inbox, but not applied
			committed--
		}
		switch r.state {
		case "failed and compensated", "waiting", "late":
			w.failedLast = append(w.failedLast, r.String())
		case "parked", "refused", "failed", "its failure hook fails":
			if w.failed = append(w.failed, r.String()); !r.rests {
				w.pending = append(w.pending, r.String())
			}
		case "unsent", "queued", "due", "backing off", "owes its failure hook":
			if r.rests {
				w.resting = append(w.resting, r.String())
			} else {
				w.pending = append(w.pending, r.String())
			}
			w.retryWaits = w.retryWaits || r.rests && r.topic == ""
		}
	}
	if committed > ended.received {
		w.pending = append(w.pending, "a subscriber of a handler's domain event has not returned")
	}
	return w
}

// undelivered uses up passedOver. A replayed event that a consumer passed over leaves no row, but only that count.
func undelivered(rows []row, consumers map[string][]string, passedOver map[inboxstore.Subscription]int) (lines []string) {
	received, hasGap := map[row]bool{}, map[inboxstore.Subscription]bool{}
	for _, r := range rows {
		if received[r] = r.state == "received"; r.state == "waiting" {
			hasGap[inboxstore.Subscription{Consumer: r.worker, Topic: r.topic}] = true
		}
	}
	for _, r := range rows {
		if r.state != "sent" && r.state != "replayed" {
			continue
		}
		for _, consumer := range consumers[r.topic] {
			delivery := row{state: "received", topic: r.topic, worker: consumer, id: inboxstore.Delivery{ID: r.id}.Label()}
			sub := inboxstore.Subscription{Consumer: consumer, Topic: r.topic}
			switch {
			case received[delivery]:
			case r.state == "sent" && hasGap[sub]: // it may be the one that was lost
			case r.state == "replayed" && passedOver[sub] > 0:
				passedOver[sub]--
			default:
				delivery.state = "not handled yet"
				lines = append(lines, delivery.String())
			}
		}
	}
	return lines
}

func (r row) String() string {
	what := fmt.Sprintf("event %q of topic %q for consumer %q", r.id, r.topic, r.worker)
	if r.topic == "" {
		what = fmt.Sprintf("run %s of job %q", r.id, r.worker)
	} else if r.worker == "" {
		what = fmt.Sprintf("event %q of topic %q", r.id, r.topic)
	}
	return strings.TrimSuffix(what+": "+r.state+": "+r.lastError, ": ")
}

func list(lines []string) string {
	if len(lines) > maxListed {
		lines = append(lines[:maxListed:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	return strings.Join(lines, "\n")
}

package admin

import "time"

// Timeline is what several services know of a key, an id or a correlation id. Its JSON names are public.
type Timeline struct {
	Query string `json:"query"`
	// Steps are oldest first, and each comes after the one that led to it.
	Steps []Step `json:"steps"`
	// Stuck counts the steps that need a person.
	Stuck int `json:"stuck"`
	// Done says that every step is finished, and that none seems to be missing. Verdict says why or why not.
	Done    bool   `json:"done"`
	Verdict string `json:"verdict"`
	// Complete says that every service answered, and that nothing was cut.
	Complete bool       `json:"complete"`
	Services []Searched `json:"services"`
	// Searched says in a sentence what was looked for, and where.
	Searched string `json:"searched"`
	// Notes are what the reader should know of the answer's limits.
	Notes []string `json:"notes"`
}

// Searched is one service's part in a timeline. Its JSON names are public.
type Searched struct {
	Service string `json:"service"`
	Unknown bool   `json:"unknown"`
	Error   string `json:"error,omitempty"` // why it is unknown
	More    bool   `json:"more"`            // older rows were left out
}

// StepKind is what a step tells of.
type StepKind string

// The kinds of step, and the states of each.
const (
	StepDelayed   StepKind = "delayed"   // delayed, overdue
	StepPublished StepKind = "published" // pending, blocked, sent, skipped
	StepReceived  StepKind = "received"  // applied, blocked, queued, waiting, late, skipped, awaited, unknown
	StepRun       StepKind = "run"       // waiting, running, succeeded, failed, cancelled
)

// Step is one thing that a service did, or has yet to do. Its JSON names are public.
type Step struct {
	Service string    `json:"service"`
	Kind    StepKind  `json:"kind"`
	State   string    `json:"state"`
	At      time.Time `json:"at"` // for an awaited event, when it was sent
	// Summary is the step in words that follow the service's name, such as "published LoanApproved to loans".
	Summary string `json:"summary"`

	ID            string `json:"id"`            // the event's or the run's
	Seq           int64  `json:"seq,omitempty"` // its row in the outbox, the delayed or parked events, or the runs
	Type          string `json:"type"`          // the event's type, if known, or the run's kind
	Topic         string `json:"topic,omitempty"`
	Key           string `json:"key,omitempty"`
	Consumer      string `json:"consumer,omitempty"`
	CorrelationID string `json:"correlation_id,omitempty"`
	CauseID       string `json:"cause_id,omitempty"` // the event whose handler enqueued a run

	Stuck    bool    `json:"stuck"`
	Attempts int     `json:"attempts,omitempty"` // that have failed
	Error    string  `json:"error,omitempty"`    // only one that still matters
	Advice   string  `json:"advice,omitempty"`   // what to do, in a sentence
	Action   *Action `json:"action,omitempty"`

	// The row behind the step, as its own list has it. At most one is set.
	Outbox  *OutboxEvent  `json:"outbox,omitempty"`
	Delayed *DelayedEvent `json:"delayed,omitempty"`
	Parked  *InboxEvent   `json:"parked,omitempty"`
	Run     *Run          `json:"run,omitempty"`

	madeGood bool // by a later run
}

// Action is what may move a stuck step on. Its JSON names are public.
type Action struct {
	Service string `json:"service"` // where to do it, which is not always the step's own
	Label   string `json:"label"`
	// Command lacks only the -c that names the service's file.
	Command string `json:"command"`
	// Route, such as "runs/retry", takes a POST of Body under the service's api/. Without one there is only the command.
	Route string      `json:"route,omitempty"`
	Body  *ActionBody `json:"body,omitempty"`
}

// ActionBody is the part of a Selection that an Action needs. Its JSON names are public.
type ActionBody struct {
	IDs      []string `json:"ids,omitempty"`
	Seqs     []int64  `json:"seqs,omitempty"`
	Consumer string   `json:"consumer,omitempty"`
	Topic    string   `json:"topic,omitempty"`
}

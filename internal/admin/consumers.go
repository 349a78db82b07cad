package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// ConsumerStatus is the state of one subscription, over all its replicas. Its JSON names are public.
type ConsumerStatus struct {
	Consumer string `json:"consumer"`
	Topic    string `json:"topic"`
	Group    string `json:"group,omitempty"` // empty if the subscriber is the user's own
	Up       bool   `json:"up"`
	Paused   bool   `json:"paused"`
	// Joining has just started or been resumed, and nothing has failed.
	Joining bool `json:"joining"`
	// Down is none of those three.
	Down bool `json:"down"`
	// Behind says that the oldest unhandled event is older than inbox.alarm_age, paused or not.
	Behind   bool `json:"behind"`
	Replicas int  `json:"replicas"`
	// Lag is the last that was measured. LagKnown says whether that is recent.
	Lag              int64     `json:"lag"`
	LagKnown         bool      `json:"lag_known"`
	OldestAgeSeconds float64   `json:"oldest_age_seconds"`
	LastError        string    `json:"last_error,omitempty"`
	LastErrorAt      time.Time `json:"last_error_at,omitzero"`
	ErrorIsPast      bool      `json:"error_is_past,omitempty"` // no replica has it now, and no parked event
	SeenAt           time.Time `json:"seen_at"`
	UnfinishedReset  string    `json:"unfinished_reset,omitempty"`
	// NeverWritten says that the topic has never held a record, as when its name is mistyped.
	NeverWritten bool `json:"never_written"`
	// Stopping counts the replicas that have not yet obeyed a pause.
	Stopping int `json:"stopping"`
	// AllowsGaps says that its handler has HandlerAllowGaps.
	AllowsGaps bool `json:"-"`
	// cutOff says that none of its replicas reaches a broker.
	cutOff bool
}

// Consumers lists the subscriptions that any replica has had, until they are removed.
func (o Operator) Consumers(ctx context.Context) ([]ConsumerStatus, error) {
	return ReadConsumers(ctx, o.Store, o.Config)
}

// ReadConsumers is Operator.Consumers for a caller that only reads.
func ReadConsumers(ctx context.Context, from *store.Store, cfg config.Config) ([]ConsumerStatus, error) {
	alarmAge := cmp.Or(cfg.Inbox.AlarmAge, cfg.Forwarder.AlarmAge)
	rows, err := consumerstore.Standings(ctx, from)
	return mapped(rows, func(s consumerstore.Standing) ConsumerStatus {
		c := ConsumerStatus{
			Consumer: s.Consumer, Topic: s.Topic, Group: s.Group, Up: s.Consuming > 0, Paused: !s.PausedAt.IsZero(), Replicas: s.Replicas,
			Lag: s.Records, LagKnown: s.Now.Sub(s.MeasuredAt).Abs() < consumerstore.HeartbeatLifetime, NeverWritten: s.NeverWritten,
			LastError: s.LastError, LastErrorAt: s.LastErrorAt, SeenAt: s.SeenAt, UnfinishedReset: s.UnfinishedReset, AllowsGaps: s.AllowsGaps,
		}
		c.Joining = !c.Up && !c.Paused && s.Joining+s.Stopped > 0 // a replica learns of a resume within seconds
		c.Down, c.cutOff = !c.Up && !c.Paused && !c.Joining, s.Replicas > 0 && s.CutOff == s.Replicas
		if s.Failing == 0 && s.ParkedError == "" {
			c.ErrorIsPast = c.LastError != ""
		} else if s.Failing == 0 && s.ParkedError != c.LastError {
			c.LastError, c.LastErrorAt = s.ParkedError, time.Time{}
		}
		if c.Paused {
			c.Stopping = s.Replicas - s.Stopped
		}
		if !s.OldestAt.IsZero() {
			age := s.Now.Sub(s.OldestAt)
			if c.LagKnown { // that event has probably been handled since
				age = s.MeasuredAt.Sub(s.OldestAt)
			}
			c.OldestAgeSeconds, c.Behind = seconds(age), age > alarmAge
		}
		return c
	}), err
}

// Troubled reports whether a person should look.
func (c ConsumerStatus) Troubled() bool { return c.Down || c.Behind || c.UnfinishedReset != "" }

func (c ConsumerStatus) liveError() string {
	if c.ErrorIsPast {
		return ""
	}
	return c.LastError
}

func (c ConsumerStatus) name() string { return c.Consumer + " of topic " + c.Topic }

// notice says what a person should know of a consumer. Its detail lacks the subject, so that those of one cause are equal.
func (c ConsumerStatus) notice() Notice {
	waited := "an event has waited for " + (time.Duration(c.OldestAgeSeconds) * time.Second).String()
	alarm := func(detail, cause, remedy string) Notice {
		return Notice{Kind: ConsumerNotice, Alarm: true, Detail: detail, Cause: cause, Remedy: remedy}
	}
	paused := Notice{Kind: PausedNotice, Detail: "paused", Remedy: "run `millrace consumer resume` when it may go on"}
	switch {
	case c.UnfinishedReset != "":
		paused.Detail, paused.Remedy = "paused by a reset that has not finished", "if it was cut short, run `millrace consumer reset` again with "+c.UnfinishedReset
		return paused
	case c.Paused && c.Behind:
		paused.Detail += ", and " + waited
		return paused
	case c.Paused:
		return paused
	case c.Down && c.Replicas == 0:
		return alarm("down", "no process is running", "start the service or, for a consumer that was retired, run `millrace consumer remove`")
	case c.Down:
		return alarm("down", cmp.Or(c.liveError(), "the group is not joined after a minute"), "check the topic's name, and Kafka with `millrace doctor`")
	case c.Behind && c.liveError() != "":
		return alarm("behind, and "+waited, c.LastError, "remove the error's cause")
	case c.Behind:
		return alarm("behind, and "+waited, "", "wait if its lag falls; if not, look for a handler that hangs, or give it more concurrency")
	}
	return Notice{}
}

// Trouble says what is wrong with a consumer and what to do, or returns two empty strings.
func (c ConsumerStatus) Trouble() (detail, remedy string) {
	if !c.Troubled() {
		return "", ""
	}
	n := c.notice().about("consumer", []string{c.name()})
	return n.Problem(), n.Remedy
}

// Consumer finds one subscription, or says which there are.
func (o Operator) Consumer(ctx context.Context, sub inboxstore.Subscription) (ConsumerStatus, error) {
	all, err := o.Consumers(ctx)
	if err != nil {
		return ConsumerStatus{}, err
	}
	var known []string
	for _, c := range all {
		if c.Consumer == sub.Consumer && c.Topic == sub.Topic {
			return c, nil
		}
		known = append(known, c.Consumer+" of "+c.Topic)
	}
	return ConsumerStatus{}, refuse(ErrNotFound, "there is no consumer %q of topic %q; there are: %s", sub.Consumer, sub.Topic,
		cmp.Or(strings.Join(known, ", "), "none, since no process of this release has had one"))
}

// State is one word for what a consumer does.
func (c ConsumerStatus) State() string {
	switch {
	case c.Stopping > 0:
		return "pausing"
	case c.Paused:
		return "paused"
	case c.Down:
		return "down"
	case c.Joining:
		return "joining"
	case c.Behind:
		return "behind"
	}
	return "up"
}

// Summary is a consumer's state, lag and last error in one line.
func (c ConsumerStatus) Summary() string {
	line := fmt.Sprintf("%s of %s is %s, lag unknown", c.Consumer, c.Topic, c.State())
	if c.LagKnown {
		line = fmt.Sprintf("%s of %s is %s, lag %d", c.Consumer, c.Topic, c.State(), c.Lag)
	}
	if c.NeverWritten {
		line += ", the topic has never held a record"
	}
	if c.OldestAgeSeconds > 0 {
		line += fmt.Sprintf(", oldest %s", time.Duration(c.OldestAgeSeconds)*time.Second)
	}
	if c.ErrorIsPast {
		line += fmt.Sprintf(", past error at %s: %s", c.LastErrorAt.Format(time.RFC3339), c.LastError)
	} else if c.LastError != "" {
		line += ", error: " + c.LastError
	}
	return line
}

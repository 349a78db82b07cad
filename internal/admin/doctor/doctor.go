// Package doctor checks that a service's database and Kafka fit its settings. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

// timeout bounds each network operation, and the database's checks together.
const timeout = 15 * time.Second

// Level is how bad a finding is.
type Level string

// A failure is something that does not work, or will be refused. A warning is something that
// works but puts a guarantee at risk, or that could not be checked.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check. Its JSON names are public.
type Finding struct {
	Level  Level  `json:"level"`
	Check  string `json:"check"`
	Topic  string `json:"topic,omitempty"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"` // on all but OK
}

func found(check, format string, args ...any) Finding {
	return Finding{Level: OK, Check: check, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) warn(remedy string, args ...any) Finding {
	f.Level, f.Remedy = Warning, fmt.Sprintf(remedy, args...)
	return f
}

func (f Finding) fail(remedy string, args ...any) Finding {
	f.Level, f.Remedy = Failure, fmt.Sprintf(remedy, args...)
	return f
}

// Report is all the findings. Its JSON names are public.
type Report struct {
	Failed   bool      `json:"failed"`
	Findings []Finding `json:"findings"`
}

// Doctor examines one service.
type Doctor struct {
	Config config.Config
	// Open connects to the database; failing to is a finding like any other.
	Open func(context.Context) (*store.Store, error)
	// Topics are checked as both sent and consumed, besides those that the tables name.
	Topics []string
}

// use is what the service does with a topic.
type use struct {
	sent, consumed bool
	needed         bool // now, and not only in the past
	// needEveryEvent are the consumers that do not allow gaps.
	needEveryEvent []string
}

// Examine runs every check that the failure of another leaves possible.
func (d Doctor) Examine(ctx context.Context) Report {
	topics := map[string]use{}
	findings := d.examineDatabase(ctx, topics)
	for _, name := range d.Topics {
		topics[name] = use{sent: true, consumed: true, needed: true, needEveryEvent: topics[name].needEveryEvent}
	}
	for _, f := range d.examineKafka(ctx, topics) {
		if !slices.Contains(findings, f) { // else the running service has warned of it too
			findings = append(findings, f)
		}
	}
	return Report{Findings: findings, Failed: slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Failure })}
}

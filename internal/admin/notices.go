package admin

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// namedAtMost bounds the subjects that one notice names.
const namedAtMost = 3

// NoticeKind is what a notice is about. The values are public.
type NoticeKind string

// A WarningNotice stands for one or more of Status.Warnings.
const (
	BrokerNotice   NoticeKind = "broker"
	ConsumerNotice NoticeKind = "consumer"
	PausedNotice   NoticeKind = "paused"
	ScheduleNotice NoticeKind = "schedule"
	WarningNotice  NoticeKind = "warning"
)

// Notice is one cause of trouble, however many things it affects. Its JSON names are public.
type Notice struct {
	Kind   NoticeKind `json:"kind"`
	Alarm  bool       `json:"alarm"` // work has stopped or fallen behind, and nobody asked for that
	Detail string     `json:"detail"`
	Cause  string     `json:"cause,omitempty"`
	Remedy string     `json:"remedy"`
}

// Problem is the detail with its cause.
func (n Notice) Problem() string {
	if n.Cause == "" {
		return n.Detail
	}
	return n.Detail + " (" + n.Cause + ")"
}

// about puts a subject before a detail such as "down".
func (n Notice) about(noun string, names []string) Notice {
	if len(names) == 1 {
		n.Detail = fmt.Sprintf("%s %s is %s", noun, names[0], n.Detail)
		return n
	}
	listed := strings.Join(names[:min(len(names), namedAtMost)], ", ")
	if len(names) > namedAtMost {
		listed += fmt.Sprintf(" and %d more", len(names)-namedAtMost)
	}
	n.Detail = fmt.Sprintf("%d %ss are %s: %s", len(names), noun, n.Detail, listed)
	return n
}

// merged gives one notice for all the items that have the same, and none for the zero notice.
func merged[T any](items []T, noun string, tell func(T) (name string, n Notice)) []Notice {
	var distinct []Notice
	names := map[Notice][]string{}
	for _, item := range items {
		if name, n := tell(item); n != (Notice{}) {
			if names[n] = append(names[n], name); len(names[n]) == 1 {
				distinct = append(distinct, n)
			}
		}
	}
	return mapped(distinct, func(n Notice) Notice { return n.about(noun, names[n]) })
}

// notices leaves out whatever only follows from the cause of another.
func (s Status) notices() []Notice {
	broker := s.brokerNotices()
	cutOff := func(c ConsumerStatus) bool { return len(broker) > 0 && c.Group != "" && c.Replicas > 0 }
	consumers := merged(s.Consumers, "consumer", func(c ConsumerStatus) (string, Notice) {
		if !c.Paused && (cutOff(c) || s.awaitsReset(c)) {
			return "", Notice{}
		}
		return c.name(), c.notice()
	})
	stalls := merged(s.Warnings, "loop", func(w Warning) (string, Notice) {
		explains := func(c ConsumerStatus) bool { return c.readsIn(w.Loop) && (cutOff(c) || c.Down) }
		if w.Kind != warningstore.Stalled || slices.ContainsFunc(s.Consumers, explains) {
			return "", Notice{}
		}
		return fmt.Sprintf("%q", w.Loop), Notice{Kind: WarningNotice, Detail: "failing", Cause: w.Cause, Remedy: w.Remedy}
	})
	all := append([]Notice{}, slices.Concat(broker, consumers, merged(s.Schedules, "schedule", s.scheduleNotice), stalls)...)
	for _, w := range s.Warnings {
		if w.Kind != warningstore.Stalled && w.Kind != warningstore.BrokerUnreachable {
			all = append(all, Notice{Kind: WarningNotice, Detail: w.Detail, Remedy: w.Remedy})
		}
	}
	return all
}

// brokerNotices has one notice if a forwarder or a consumer cannot reach Kafka, and otherwise none.
func (s Status) brokerNotices() []Notice {
	n := Notice{
		Kind: BrokerNotice, Alarm: true, Detail: "Kafka is unreachable, so nothing is sent or consumed",
		Remedy: "bring it back or mend the way to it, which `millrace doctor` checks; events are safe in the outbox, so skip none",
	}
	if i := slices.IndexFunc(s.Warnings, func(w Warning) bool { return w.Kind == warningstore.BrokerUnreachable }); i >= 0 {
		n.Cause = s.Warnings[i].Cause
	} else if i := slices.IndexFunc(s.Consumers, func(c ConsumerStatus) bool { return c.cutOff }); i >= 0 {
		n.Cause = s.Consumers[i].LastError
	} else {
		return nil
	}
	return []Notice{n}
}

func (s Status) awaitsReset(c ConsumerStatus) bool {
	return c.Replicas > 0 && slices.ContainsFunc(s.Warnings, func(w Warning) bool {
		return w.Kind == warningstore.OffsetsMoved && w.Consumer == c.Consumer && w.Topic == c.Topic
	})
}

// readsIn reports whether loop is one of those in which the consumer talks to its source.
func (c ConsumerStatus) readsIn(loop string) bool {
	sub := inboxstore.Subscription{Consumer: c.Consumer, Topic: c.Topic}
	return slices.ContainsFunc([]string{"consume", "fetch", "positions"}, func(verb string) bool { return loop == messaging.LoopName(verb, sub) })
}

// scheduleNotice leaves a tick that has failed, or that has a warning, to what is said of runs.
func (s Status) scheduleNotice(schedule ScheduleStatus) (string, Notice) {
	warned := slices.ContainsFunc(s.Warnings, func(w Warning) bool { return w.Loop == runstore.ScheduleKindPrefix+schedule.Name })
	switch {
	case !schedule.Late, schedule.Busy && warned:
		return "", Notice{}
	case schedule.Busy:
		late := time.Duration(schedule.OverdueSeconds) * time.Second
		return schedule.Name, Notice{
			Kind: ScheduleNotice, Detail: fmt.Sprintf("%s late, since its last tick has not finished", late), Cause: schedule.Error,
			Remedy: "look for that tick among the runs",
		}
	}
	return schedule.Name, Notice{Kind: ScheduleNotice, Detail: "late", Cause: "no process is running", Remedy: "start the service"}
}

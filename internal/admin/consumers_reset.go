package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
)

// ResetRequest asks to move a consumer.
type ResetRequest struct {
	inboxstore.Subscription
	To kafka.Target
	// Forget makes the events take effect again. With FromStart, each aggregate then begins at its first
	// event, which a replay brings if Kafka no longer has it.
	Forget, FromStart bool
	DryRun            bool
}

// ResetReport is what a reset did, or would do. Its JSON names are public.
type ResetReport struct {
	DryRun     bool         `json:"dry_run"`
	Partitions []kafka.Move `json:"partitions"`
	Reread     int64        `json:"reread"`
	PassedOver int64        `json:"passed_over"`
	Forgotten  int64        `json:"forgotten"`
	Parked     int64        `json:"parked"`
	// Notes say what follows from it.
	Notes []string `json:"notes"`
}

func (r ResetRequest) flags() string {
	flags := "--to " + r.To.String()
	if r.Forget {
		flags += " --forget"
	}
	if r.FromStart {
		flags += " --from-start"
	}
	return flags
}

// isHalfForgotten reports whether a reset was cut short that may have forgotten some of the events.
func (c ConsumerStatus) isHalfForgotten() bool {
	return strings.Contains(c.UnfinishedReset, "--forget")
}

func (r ResetRequest) check() error {
	_, isTime := r.To.Time()
	switch {
	case r.FromStart && !r.Forget:
		return refuse(ErrBadRequest, "--from-start goes only with --forget")
	case r.FromStart && (r.To == kafka.Oldest || r.To == kafka.Newest || isTime):
	case r.Forget && r.To != kafka.Oldest && !isTime:
		return refuse(ErrBadRequest, "--forget goes only with --to oldest or a time, or with --to newest --from-start")
	}
	return nil
}

// ResetConsumer moves a paused consumer. One that is cut short keeps it paused until it is run again.
func (o Operator) ResetConsumer(ctx context.Context, r ResetRequest) (report ResetReport, err error) {
	if err := r.check(); err != nil {
		return report, err
	}
	c, err := o.Consumer(ctx, r.Subscription)
	switch {
	case err != nil:
		return report, err
	case c.Group == "":
		return report, refuse(store.ErrChanged, "consumer %q has a subscriber of the service's own, whose offsets Millrace cannot move", c.Consumer)
	case len(o.Config.Kafka.Brokers) == 0:
		return report, refuse(ErrBadRequest, "a reset needs kafka.brokers")
	}
	source := kafka.Source{Kafka: kafka.NewCluster(o.Config.Service, o.Config.Kafka), Group: c.Group, Store: o.Store}
	reset, err := source.PlanReset(ctx, r.Subscription, r.To)
	if err != nil {
		return report, fmt.Errorf("nothing was changed, since the topic cannot be read: %w", err)
	}
	defer reset.Close()
	now, err := o.Store.Now(ctx)
	if err != nil {
		return report, err
	}
	all, err := o.Consumers(ctx)
	if err != nil {
		return report, err
	}
	hindrance := cmp.Or(r.hindrance(c, all, reset.Members), r.checkMemory(reset.Moves, now, o.Config.Inbox.Retention))
	if hindrance != nil && !r.DryRun {
		return report, hindrance
	}
	if report, err = o.describeReset(ctx, r, reset); err != nil {
		return report, err
	} else if hindrance != nil {
		report.Notes = append(report.Notes, "It would be refused now, because "+hindrance.Error()+".")
	}
	if r.DryRun {
		return report, nil
	}
	return report, o.applyReset(ctx, r, reset, now)
}

func (r ResetRequest) hindrance(c ConsumerStatus, all []ConsumerStatus, members int) error {
	var pauses []string
	for _, other := range all {
		if other.Group == c.Group && !other.Paused && other.Replicas > 0 {
			pauses = append(pauses, fmt.Sprintf("`millrace consumer pause %s --topic %s`", other.Consumer, other.Topic))
		}
	}
	switch {
	case !c.Paused:
		return refuse(store.ErrChanged, "the consumer is not paused: run `millrace consumer pause` first")
	case c.isHalfForgotten() && !r.Forget:
		return refuse(store.ErrChanged, "an earlier reset has forgotten a part of the events: finish it with %s", c.UnfinishedReset)
	case c.Stopping > 0:
		return refuse(store.ErrChanged, "%d of its replicas have not yet stopped: try again in a moment", c.Stopping)
	case len(pauses) > 0:
		return refuse(store.ErrChanged, "other consumers of this service share group %q, and Kafka moves no offset of a group that has members: "+
			"run %s first, and resume afterwards; only this consumer's position moves", c.Group, strings.Join(pauses, " and "))
	case members > 0:
		return refuse(store.ErrChanged, "group %q still has %d members: stop whatever else uses that group. "+
			"One that was killed stays for kafka.session_timeout", c.Group, members)
	}
	return nil
}

// checkMemory refuses to read records again that the inbox may have applied and forgotten.
func (r ResetRequest) checkMemory(moves []kafka.Move, now time.Time, retention time.Duration) error {
	if earliest := earliestReread(moves); !r.Forget && !earliest.IsZero() && now.Sub(earliest) > retention {
		return refuse(store.ErrChanged, "it goes back to a record of %s, and the inbox remembers only the last %s (inbox.retention), so some events "+
			"would take effect again: choose a later time, or add --forget to rebuild", earliest.UTC().Format(time.RFC3339), config.FormatDuration(retention))
	}
	return nil
}

// earliestReread is zero if no record is read again.
func earliestReread(moves []kafka.Move) (earliest time.Time) {
	for _, m := range moves {
		if !m.Written.IsZero() && (earliest.IsZero() || m.Written.Before(earliest)) {
			earliest = m.Written
		}
	}
	return earliest
}

func passesOver(moves []kafka.Move) bool {
	return slices.ContainsFunc(moves, func(m kafka.Move) bool { return m.To > m.From })
}

// start decides from when on the consumer wants replayed events, given the time that it had chosen, if any.
func (r ResetRequest) start(moves []kafka.Move, chosen, now time.Time) consumerstore.Start {
	at, isTime := r.To.Time()
	switch {
	case r.FromStart, r.To == kafka.Oldest:
		chosen = time.Time{}
	case isTime && (r.Forget || passesOver(moves) || at.Before(chosen)):
		chosen = at
	case passesOver(moves):
		chosen = now
	}
	return consumerstore.Start{At: chosen, FromFirstEvent: r.FromStart, Forgetting: r.Forget}
}

// applyReset moves the positions only after all that depends on where they were, so that it can be run again.
func (o Operator) applyReset(ctx context.Context, r ResetRequest, reset *kafka.Reset, now time.Time) error {
	chosen, err := consumerstore.ChosenStart(ctx, o.Store, r.Subscription)
	if err == nil {
		err = consumerstore.MarkReset(ctx, o.Store, r.Subscription, r.flags())
	}
	if err != nil {
		return err
	}
	err = consumerstore.WriteStart(ctx, o.Store, r.Subscription, r.start(reset.Moves, chosen, now))
	if err == nil && passesOver(reset.Moves) { // or else what is passed over would look missing
		err = inboxstore.ForgetMarks(ctx, o.Store, r.Subscription)
	}
	if err == nil {
		err = reset.Apply(ctx)
	}
	if err == nil && r.Forget {
		err = inboxstore.ForgetEvents(ctx, o.Store, r.Subscription)
	}
	if err == nil {
		err = warningstore.ClearWarning(ctx, o.Store, warningstore.Warning{Kind: warningstore.OffsetsMoved, Subscription: r.Subscription})
	}
	if err == nil {
		err = consumerstore.MarkReset(ctx, o.Store, r.Subscription, "")
	}
	if err != nil {
		return fmt.Errorf("the reset was cut short, and the consumer stays paused until you run it again: %w", err)
	}
	return nil
}

func (o Operator) describeReset(ctx context.Context, r ResetRequest, reset *kafka.Reset) (ResetReport, error) {
	moves := reset.Moves
	report := ResetReport{DryRun: r.DryRun, Partitions: moves}
	note := func(format string, args ...any) { report.Notes = append(report.Notes, fmt.Sprintf(format, args...)) }
	var dropped int64
	for _, m := range moves {
		report.Reread, report.PassedOver, dropped = report.Reread+max(0, m.From-m.To), report.PassedOver+max(0, m.To-m.From), dropped+m.Oldest
	}
	parked, err := inboxstore.ParkedPlaces(ctx, o.Store, r.Subscription)
	if err != nil {
		return report, err
	}
	for _, place := range parked {
		report.Parked += place.Count
		if r.Forget && (!stillInKafka(place, moves) || reset.MayBeCompacted()) {
			return report, refuse(store.ErrChanged, "nothing was changed, because --forget would lose parked events that may not come again from Kafka: "+
				"resume the consumer and retry them, or skip them; see `millrace inbox list`")
		}
	}
	if !r.Forget {
		if report.PassedOver > 0 && r.To == kafka.Group {
			note("The %d records that are passed over are left to the program that moved the group's offset.", report.PassedOver)
		} else if report.PassedOver > 0 {
			note("Warning: the %d records that are passed over will never take effect.", report.PassedOver)
		}
		if report.Reread > 0 {
			note("The inbox drops the events that it has applied. Those that another program has handled take effect again.")
		}
		note("Parked events (%d) stay parked, and are tried again as usual once the consumer resumes.", report.Parked)
		return report, nil
	}
	note("Warning: every event takes effect again, so whatever the handler publishes and enqueues repeats too. Empty the read model before you resume.")
	if r.FromStart {
		note("Each aggregate begins at its first event. After you resume, run `millrace outbox replay` on each producer for those that Kafka no longer has.")
	} else if dropped > 0 {
		note("Warning: Kafka has deleted the topic's first %d records, so what is rebuilt will lack them.", dropped)
	}
	note("Parked events (%d) leave their queues, and come again from Kafka in their order. Skipped events stay skipped.", report.Parked)
	report.Forgotten, err = inboxstore.CountApplied(ctx, o.Store, r.Subscription)
	return report, err
}

// stillInKafka is false unless it is sure. A parked event may be the last copy of its record.
func stillInKafka(place inboxstore.ParkedPlace, moves []kafka.Move) bool {
	return !place.LogReplaced && !slices.ContainsFunc(moves, func(m kafka.Move) bool {
		return m.Replaced || (place.Partition == m.Partition || place.Partition < 0) && place.Lowest < m.To
	})
}

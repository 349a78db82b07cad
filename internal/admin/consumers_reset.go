package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

const forgetFlags = "--to oldest --forget"

// ResetRequest asks to move a consumer.
type ResetRequest struct {
	inboxstore.Subscription
	To kafka.Target
	// Forget makes the events take effect again. It goes only with kafka.Oldest.
	Forget, DryRun bool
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
	switch {
	case r.Forget:
		return forgetFlags
	case r.To == kafka.Oldest:
		return "--to oldest"
	case r.To == kafka.Newest:
		return "--to newest"
	}
	return "--to " + time.UnixMilli(int64(r.To)).UTC().Format(time.RFC3339Nano)
}

// ResetConsumer moves a paused consumer. One that is cut short keeps it paused until it is run again.
func (o Operator) ResetConsumer(ctx context.Context, r ResetRequest) (report ResetReport, err error) {
	if r.Forget && r.To != kafka.Oldest {
		return report, refuse(ErrBadRequest, "--forget goes only with --to oldest: the inbox does not know where in the topic an event was")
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
	hindrance := r.hindrance(c, reset.Members)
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
	return report, o.applyReset(ctx, r, reset)
}

func (r ResetRequest) hindrance(c ConsumerStatus, members int) error {
	switch {
	case !c.Paused:
		return refuse(store.ErrChanged, "the consumer is not paused: run `millrace consumer pause` first")
	case c.UnfinishedReset == forgetFlags && !r.Forget:
		return refuse(store.ErrChanged, "an earlier reset has forgotten a part of the events: finish it with %s", forgetFlags)
	case c.Stopping > 0:
		return refuse(store.ErrChanged, "%d of its replicas have not yet stopped: try again in a moment", c.Stopping)
	case members > 0:
		return refuse(store.ErrChanged, "group %q still has %d members: stop whatever else uses that group. "+
			"One that was killed stays for kafka.session_timeout", c.Group, members)
	}
	return nil
}

func (o Operator) applyReset(ctx context.Context, r ResetRequest, reset *kafka.Reset) error {
	if err := consumerstore.MarkReset(ctx, o.Store, r.Subscription, r.flags()); err != nil {
		return err
	}
	err := reset.Apply(ctx)
	if err == nil && r.Forget {
		err = inboxstore.ForgetEvents(ctx, o.Store, r.Subscription)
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
		if r.Forget && (!stillInKafka(place, moves) || reset.MayBeCompacted(ctx)) {
			return report, refuse(store.ErrChanged, "nothing was changed, because --forget would lose parked events that Kafka may no longer hold: "+
				"resume the consumer and retry them, or skip them; see `millrace inbox list`")
		}
	}
	if !r.Forget {
		if report.PassedOver > 0 {
			note("Warning: the %d records that are passed over will never take effect.", report.PassedOver)
		}
		if report.Reread > 0 {
			note("An event that is read again takes effect again only if it was applied longer ago than inbox.retention.")
		}
		note("Parked events (%d) stay parked, and are tried again as usual once the consumer resumes.", report.Parked)
		return report, nil
	}
	note("Warning: every event takes effect again, so whatever the handler publishes and enqueues repeats too. Empty the read model before you resume.")
	if dropped > 0 {
		note("Warning: Kafka has deleted the topic's first %d records, so what is rebuilt will lack them.", dropped)
	}
	note("Parked events (%d) leave their queues, and come again from Kafka in their order. Skipped events stay skipped.", report.Parked)
	report.Forgotten, err = inboxstore.CountApplied(ctx, o.Store, r.Subscription)
	return report, err
}

// stillInKafka is false unless it is sure. A parked event may be the last copy of its record.
func stillInKafka(place inboxstore.ParkedPlace, moves []kafka.Move) bool {
	return !place.LogReplaced && !slices.ContainsFunc(moves, func(m kafka.Move) bool {
		return m.Replaced || (place.Partition == m.Partition || place.Partition < 0) && place.Lowest < m.Oldest
	})
}

package forwarder

import (
	"context"
	"slices"
	"time"

	statusstore "github.com/millrace/millrace/internal/store/status"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// reachGap is the pause between two looks, and how long an event waits before the broker is doubted.
const reachGap = 2 * time.Second

// reportReach tells operators, through the database, while the broker cannot be reached. The loop
// cannot: it asks only after a send, and makes none while every event is backing off.
func (f *Forwarder) reportReach(ctx context.Context) {
	for raised := f.inheritsWarning(ctx); wait.Sleep(ctx, reachGap); {
		bounded, cancel := context.WithTimeout(ctx, f.Config.Lease)
		raised = f.lookAtBroker(bounded, raised)
		cancel()
	}
}

// inheritsWarning lets a process that was restarted clear what it had raised. Failing that, the warning expires.
func (f *Forwarder) inheritsWarning(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, f.Config.Lease)
	defer cancel()
	warnings, _ := warningstore.Warnings(ctx, f.Store, f.Service)
	return slices.ContainsFunc(warnings, func(w warningstore.Warning) bool { return w.Kind == warningstore.BrokerUnreachable })
}

// lookAtBroker leaves the broker alone while events flow. The loop reports a database that is down.
func (f *Forwarder) lookAtBroker(ctx context.Context, raised bool) bool {
	if alarms, err := statusstore.ReadAlarms(ctx, f.Store); err != nil || !raised && alarms.OldestPending < reachGap {
		return raised
	}
	warning := warningstore.Warning{Kind: warningstore.BrokerUnreachable}
	if err := f.Destination.Ping(ctx); err != nil {
		warning.Cause = telemetry.ErrorText(err)
		return warningstore.RaiseWarning(ctx, f.Store, warning) == nil || raised
	}
	return raised && warningstore.ClearWarning(ctx, f.Store, warning) != nil
}

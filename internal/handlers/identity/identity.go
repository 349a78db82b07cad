// Package identity verifies each applicant with an outside registry. The registry has the
// state, so this service's database holds only Millrace's tables.
package identity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/web"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "identity"

type service struct {
	client      *millrace.Client
	bus         *cqrs.EventBus
	registryURL string
	verifying   *millrace.Job[check]
}

type check struct {
	ApplicationID string `json:"application_id"`
	Name          string `json:"name"`
}

type finding struct {
	Known *bool `json:"known"` // a pointer, so that an answer without it rejects nobody
}

// Register adds the service's handler and job to app.
func Register(app *wiring.App, registryURL string) error {
	s := &service{client: app.Client, bus: app.Bus, registryURL: registryURL}
	// Nothing else would pick an application up again, so the run outlasts any outage or crash.
	s.verifying = millrace.FireAndForget(app.Client, "verify_identity", s.verify,
		millrace.JobAttempts(math.MaxInt32), millrace.JobCrashes(math.MaxInt32),
		millrace.JobBackoff(millrace.Backoff{Min: 200 * time.Millisecond, Max: 30 * time.Second}))
	return app.Subscribe(Name, cqrs.NewGroupEventHandler(s.onSubmitted))
}

// onSubmitted is inside a transaction, so it leaves the call to a run.
func (s *service) onSubmitted(ctx context.Context, e *events.ApplicationSubmitted) error {
	tx, _ := millrace.TxFrom(ctx)
	_, err := s.verifying.Enqueue(ctx, tx, check{ApplicationID: e.ApplicationID, Name: e.Applicant})
	return err
}

// verify may be repeated even after its commit. The key gets it the same finding, and the
// event has the same ID.
func (s *service) verify(ctx context.Context, c check) error {
	run, _ := millrace.RunFrom(ctx)
	found, err := web.Post[finding](ctx, s.registryURL+"/checks", run.ID, c)
	if err != nil {
		return fmt.Errorf("ask the registry: %w", err)
	}
	if found.Known == nil {
		return errors.New("the registry's answer has no finding")
	}
	return s.client.WithTx(ctx, func(ctx context.Context, _ *millrace.Tx) error {
		fact := events.Now(c.ApplicationID)
		if !*found.Known {
			return s.bus.Publish(ctx, events.IdentityRejected{Fact: fact, Reason: "the applicant is not in the registry"})
		}
		return s.bus.Publish(ctx, events.IdentityVerified{Fact: fact, Applicant: c.Name})
	})
}

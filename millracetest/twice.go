package millracetest

import (
	"context"
	_ "embed" // for the trigger

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

//go:embed repeat_runs.sql
var repeatRunsSQL string

// Twice repeats all work as a crash at the worst moment would, so that code which is not
// idempotent fails the test's assertions.
//
// The inbox would absorb a plain repeat. So the first successful call of a handler from
// Client.Handle is rolled back, at no cost in attempts, and the event is delivered again: what
// the handler did outside its transaction has then happened twice. A run that succeeds runs
// again, with the same id and its last checkpoint.
func Twice() Option { return func(o *options) { o.twice = true } }

type interruptKey struct{}

// doom returns a context that ends between a handler's success and its commit.
func doom(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, interrupt := context.WithCancel(ctx)
	return context.WithValue(ctx, interruptKey{}, interrupt), interrupt
}

// interrupter finds that moment by the handler's span, which ends just then.
type interrupter struct{ noop.TracerProvider }

func (interrupter) Tracer(string, ...trace.TracerOption) trace.Tracer { return interruptingTracer{} }

type interruptingTracer struct{ noop.Tracer }

func (t interruptingTracer) Start(ctx context.Context, name string, opts ...trace.SpanStartOption) (context.Context, trace.Span) {
	ctx, span := t.Tracer.Start(ctx, name, opts...)
	if interrupt, doomed := ctx.Value(interruptKey{}).(context.CancelFunc); doomed {
		return ctx, &interruptingSpan{Span: span, interrupt: interrupt}
	}
	return ctx, span
}

type interruptingSpan struct {
	trace.Span
	interrupt context.CancelFunc
	failed    bool
}

func (s *interruptingSpan) SetStatus(code codes.Code, _ string) { s.failed = code == codes.Error }

func (s *interruptingSpan) End(...trace.SpanEndOption) {
	if !s.failed {
		s.interrupt()
	}
}

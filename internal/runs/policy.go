package runs

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// Why a run's context ends, besides runstore.ErrLeaseLost.
var (
	errCancelled = errors.New("the run was cancelled")
	errStopping  = errors.New("the worker is stopping")
	errTimeLimit = errors.New("the run passed its time limit")
)

// Policy is how a kind's runs are worked.
type Policy struct {
	Attempts    int // how many failures end a run
	Crashes     int // how many lost workers end a run
	Backoff     config.Backoff
	Timeout     time.Duration // of one attempt; 0 is none
	Concurrency int           // in this process
}

// Check fails on a policy that makes no sense.
func (p Policy) Check() error {
	switch {
	case p.Attempts < 1 || p.Crashes < 1:
		return errors.New("attempts and crashes must be at least 1")
	case p.Backoff.Min <= 0 || p.Backoff.Max < p.Backoff.Min:
		return errors.New("the backoff needs a Min above zero and a Max no less than it")
	case p.Timeout < 0 || p.Concurrency < 0:
		return errors.New("the timeout and the concurrency must not be negative")
	}
	return nil
}

// before ends a claimed run that must not start.
func (p Policy) before(run runstore.Run) (end runstore.RunEnd, ended bool) {
	switch {
	case run.Cancelled:
		return runstore.RunEnd{Outcome: runstore.Cancelled}, true
	case run.Crashes >= p.Crashes:
		err := fmt.Errorf("its worker crashed or lost the lease %d times", run.Crashes)
		return runstore.RunEnd{Outcome: runstore.Failed, Error: err.Error(), Cause: err}, true
	}
	return runstore.RunEnd{}, false
}

// after judges an attempt that returned err. cause is why its context had ended, if it had.
func (p Policy) after(run runstore.Run, err, cause error) runstore.RunEnd {
	var deferral *DeferralError
	switch {
	case err == nil:
		return runstore.RunEnd{Outcome: runstore.Succeeded}
	case errors.Is(cause, errCancelled):
		return runstore.RunEnd{Outcome: runstore.Cancelled}
	case errors.Is(cause, errStopping):
		return runstore.RunEnd{}
	case errors.Is(cause, runstore.ErrLeaseLost):
		// As a peer would count it, or a run that starves its own heartbeat would repeat for ever.
		return runstore.RunEnd{Crashes: 1}
	case errors.Is(cause, errTimeLimit):
		err = fmt.Errorf("%w of %s: %w", cause, p.Timeout, err)
	case errors.As(err, &deferral) && !errors.Is(err, messaging.ErrPermanent):
		return runstore.RunEnd{Deferred: true, Error: telemetry.ErrorText(err), Wait: max(deferral.Wait, min(p.Backoff.Min, time.Second))}
	case errors.Is(err, store.ErrUnavailable) && run.Outages < messaging.FreeTries:
		// Not the run's fault, but it must not spin.
		return runstore.RunEnd{Outages: 1, Error: telemetry.ErrorText(err), Wait: max(p.Backoff.Min, time.Second)}
	}
	end := runstore.RunEnd{Failures: 1, Error: telemetry.ErrorText(err), Wait: wait.Backoff(p.Backoff).After(run.Failures + 1)}
	if run.Failures+1 >= p.Attempts || errors.Is(err, messaging.ErrPermanent) {
		end.Outcome, end.Cause = runstore.Failed, err
	}
	return end
}

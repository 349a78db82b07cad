package millrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
)

// OnFailure registers the job's compensation. Its transaction commits once for each run that has
// failed for good, whether by attempts, timeouts, [Permanent] or crashes. fn may be called more
// often, so it must have no effects but those through tx. If it fails, panics or takes a third of
// runs.lease, it is tried again after the job's backoff, and the status has a warning.
//
// cause wraps the run's last error if this process still has it, and is otherwise only its text.
// Call OnFailure before Run and Enqueue. A mistake in the registration is an error from Run.
func (j *Job[A]) OnFailure(fn func(ctx context.Context, tx *Tx, args A, cause error) error) {
	if j.err != nil {
		return // Run reports it
	}
	c := j.client
	c.failRun(c.register(fmt.Sprintf("the failure hook of the job %q", j.kind), func() error {
		if fn == nil {
			return errNilFunction
		} else if j.hooked.Swap(true) {
			return errors.New("the job has one already")
		}
		kind := c.engine.Kinds[slices.IndexFunc(c.engine.Kinds, func(k *runs.Kind) bool { return k.Name == j.kind })]
		kind.Hook = runs.NewHook(func(ctx context.Context, inner *store.Tx, claim *runs.Claim, cause error) error {
			args, err := runs.Decode[A]("arguments", claim.Args)
			if err != nil {
				return err
			}
			tx := c.newTx(inner, claim)
			tx.cause = messaging.FailureCause(claim.ID)
			return fn(tx.enter(ctx), tx, args, cause)
		})
		return nil
	}))
}

// RetryAfter has the run that returns it tried again after d, and spends no attempt. err, which may
// be nil, says why. The wait is at least a second, or the job's shortest backoff if that is less. A run
// that has put itself off for an hour raises a warning. [Permanent] wins over RetryAfter, and so
// does the time limit. From a handler or a failure hook it is an error like any other.
func RetryAfter(d time.Duration, err error) error { return &runs.DeferralError{Wait: d, Err: err} }

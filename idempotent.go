package millrace

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/requests"
	requeststore "github.com/millrace/millrace/internal/store/requests"
)

// IdempotentOption changes what [Client.NewIdempotent] records.
type IdempotentOption func(*idempotentOptions)

type idempotentOptions struct{ guard *requests.Guard }

// IdempotentFor is how long a key is remembered. The default is 24 hours.
func IdempotentFor(keep time.Duration) IdempotentOption {
	return func(o *idempotentOptions) { o.guard.Keep = keep }
}

// IdempotentMaxBytes limits a request's body, and its answer's. The default is 1 MiB.
func IdempotentMaxBytes(limit int64) IdempotentOption {
	return func(o *idempotentOptions) { o.guard.MaxBytes = limit }
}

// NewIdempotent returns HTTP middleware under which a request that repeats an Idempotency-Key,
// or else an X-Correlation-Id, gets the first answer and has no second effect. The same key
// with another method, address or body gets 422. caller says whose request it is, and each
// caller has keys of its own. GET, HEAD, OPTIONS and requests with no key pass through.
//
// The handler runs inside one transaction, so it must be short and must write only through
// [Client.Command]. Its commands commit, with its answer, when it returns; only then are they
// visible on [Client.DB], their domain events raised, and the answer sent. An answer of 400 or
// above with no successful command is not recorded, so its key can be used again.
//
// Middleware outside it may set headers, which are not recorded, and may parse the form. If it
// reads the body in any other way it must put it back, or repeats get 500. Millrace cannot notice
// that only the start of a chunked body was taken, and then compares the rest.
//
// It fails if caller is nil or an option is not above zero.
func (c *Client) NewIdempotent(caller func(*http.Request) string, opts ...IdempotentOption) (func(http.Handler) http.Handler, error) {
	guard := &requests.Guard{Store: c.store, Telemetry: c.telemetry, Caller: caller, Keep: 24 * time.Hour, MaxBytes: 1 << 20}
	for _, opt := range opts {
		opt(&idempotentOptions{guard})
	}
	switch {
	case caller == nil:
		return nil, errors.New("millrace: NewIdempotent needs a caller function")
	case guard.Keep <= 0:
		return nil, fmt.Errorf("millrace: IdempotentFor must be above zero, not %s", guard.Keep)
	case guard.MaxBytes <= 0:
		return nil, fmt.Errorf("millrace: IdempotentMaxBytes must be above zero, not %d", guard.MaxBytes)
	}
	c.guarding.Do(func() {
		c.untilClose(func(ctx context.Context) { c.store.Prune(ctx, requeststore.ExpiredRequests, time.Minute, c.telemetry) })
	})
	return guard.Wrap, nil
}

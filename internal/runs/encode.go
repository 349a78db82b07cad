package runs

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/messaging"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
)

// maxJSONBytes bounds a run's arguments, and its checkpoint.
const maxJSONBytes = 1 << 20

// Encode returns value as it is stored.
func Encode[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	switch {
	case err != nil:
		return "", err
	case len(text) > maxJSONBytes:
		return "", fmt.Errorf("its JSON has %d bytes, over the limit of %d: store the data, and pass its id", len(text), maxJSONBytes)
	case !utf8.Valid(text):
		return "", errors.New("its JSON is not UTF-8")
	}
	return string(text), nil
}

// Decode reads what Encode wrote. No further attempt could mend its failure.
func Decode[T any](what, text string) (value T, err error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, fmt.Errorf("%w: cannot decode the run's %s into %T: %w", messaging.ErrPermanent, what, value, err)
	}
	return value, nil
}

// New returns a run with a fresh id, which continues the trace and the correlation id of ctx.
// It records the event that led to it: the one behind the run that enqueues it, or else cause. Both may be nil.
func New[A any](ctx context.Context, kind string, args A, cause *messaging.Cause, parent *Claim) (run runstore.NewRun, err error) {
	headers := causeHeaders(cause, parent)
	telemetry.Inject(ctx, headers)
	run = runstore.NewRun{ID: uuid.Must(uuid.NewV7()).String(), Kind: kind}
	if run.Args, err = Encode(args); err != nil {
		return run, fmt.Errorf("the arguments: %w", err)
	}
	run.Headers, err = Encode(headers)
	return run, err
}

func causeHeaders(cause *messaging.Cause, parent *Claim) map[string]string {
	headers := map[string]string{}
	if parent != nil {
		_ = json.Unmarshal([]byte(parent.Headers), &headers) // without them the run is merely not found by its cause
		maps.DeleteFunc(headers, func(name, _ string) bool { return name != runstore.CauseIDHeader && name != runstore.CauseHashHeader })
	} else if cause != nil {
		id, hash := cause.Event()
		headers[runstore.CauseIDHeader], headers[runstore.CauseHashHeader] = id, hex.EncodeToString(hash)
	}
	return headers
}

package consumerstore

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/store"
)

// ErrRestored means that the database may have lost what was committed in an earlier incarnation.
var ErrRestored = errors.New("the database was restarted or restored, so the consumer goes back to the position that is saved there")

// Incarnation changes whenever the database may have gone back in time, even by less than one save of a position.
type Incarnation string

// ReadIncarnation returns the present one.
func ReadIncarnation(ctx context.Context, on store.Querier) (Incarnation, error) {
	now, _, err := store.First(ctx, on, queries.Named("read_incarnation"), store.Single[string])
	return Incarnation(now), err
}

// Check fails with ErrRestored if i has ended.
func (i Incarnation) Check(ctx context.Context, on store.Querier) error {
	now, err := ReadIncarnation(ctx, on)
	if err == nil && now != i {
		return ErrRestored
	}
	return err
}

package pqconn

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/wait"
)

// ErrNoConnection marks a dial that had no good password, or found no fit server among several. Such a
// failure is an outage, and no fault of the work that wanted the connection.
var ErrNoConnection = errors.New("no new connection")

// Password supplies the password of each new connection. The zero value leaves it to the address.
type Password struct {
	// Source names the setting in errors.
	Source string
	// Get may be users' code.
	Get func(context.Context) (string, error)
}

// ask returns an empty password only if there is no source.
func (p Password) ask(ctx context.Context) (string, error) {
	if p.Get == nil {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	password, err := wait.Get(ctx, p.Get)
	if err == nil && password == "" { // lib/pq would turn to ~/.pgpass
		err = errors.New("the password is empty")
	}
	if err != nil {
		// Only the text is kept: what the cause wraps must not pass for the database's answer.
		return "", fmt.Errorf("%w: %s: %s", ErrNoConnection, p.Source, err.Error())
	}
	return password, nil
}

package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

const (
	// A connection keeps that many of a user's statements, each of at most that many bytes.
	mostKept, longestKept = 256, 16 << 10
	// keptFor bounds how long an argument is read as its column's old type after a migration. The server
	// fixes a prepared statement's parameter types for good, and reports only a change that makes it fail.
	keptFor = 5 * time.Second
)

// ErrStale marks a failure that may come only from a statement's having been prepared before its table changed.
var ErrStale = errors.New("a statement that was kept prepared may be out of date")

// timeInText matches a string that the server may turn into a time when it parses the statement, by that moment's clock and zone.
var timeInText = regexp.MustCompile(`(?i)['$]\s*(now|today|tomorrow|yesterday)\b|'[^']*\d[-/:]\d`)

type keepKey struct{}

// Keep returns a context whose statement is kept prepared once it repeats. The caller must be in
// a transaction, and after ErrStale must run that again without Keep.
func Keep(ctx context.Context) context.Context { return context.WithValue(ctx, keepKey{}, true) }

// keeping is the users' statements that a connection has seen.
type keeping struct {
	kept      map[string]preparedStatement // nil for one that has not repeated
	keptSince time.Time
}

// keeps notes a statement, and reports whether it is to run prepared. One with no arguments takes one round trip as it is.
func (c *connection) keeps(ctx context.Context, query string, args []driver.NamedValue) bool {
	if len(args) == 0 || len(query) > longestKept || ctx.Value(keepKey{}) == nil {
		return false
	}
	if c.kept == nil {
		c.kept, c.keptSince = map[string]preparedStatement{}, time.Now()
	}
	_, seen := c.kept[query]
	if !seen && len(c.kept) < mostKept && !timeInText.MatchString(query) {
		c.kept[query] = nil
	}
	return seen
}

// dropOutdated comes between transactions. Within one, the locks keep its tables from changing.
func (c *connection) dropOutdated() error {
	if c.kept == nil || time.Since(c.keptSince) < keptFor && c.keptSince.After(*c.server.staleAt.Load()) {
		return nil
	}
	outdated := c.kept
	c.kept = nil
	for _, statement := range outdated {
		if statement != nil && statement.Close() != nil {
			return driver.ErrBadConn // nothing has begun, so the pool may try another
		}
	}
	return nil
}

// markIfStale has every connection drop what it keeps, so that a changed table costs one retry and not one for each.
func (c *connection) markIfStale(err error) error {
	refusal := pq.As(err)
	if refusal == nil {
		return err
	}
	switch refusal.Code {
	case pqerror.InvalidSQLStatementName, pqerror.FeatureNotSupported, // a DEALLOCATE, or a result of another type
		pqerror.DatatypeMismatch, pqerror.UndefinedFunction, pqerror.AmbiguousFunction, pqerror.CannotCoerce, // a parameter's type no longer fits
		pqerror.NumericValueOutOfRange, pqerror.InvalidTextRepresentation, pqerror.InvalidDatetimeFormat, pqerror.DatetimeFieldOverflow: // or its value does not
		c.server.staleAt.Store(new(time.Now()))
		return fmt.Errorf("%w: %w", ErrStale, err)
	default:
		return err
	}
}

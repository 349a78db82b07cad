package pqconn

import (
	"cmp"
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
var timeInText = regexp.MustCompile(`(?i)\bnow\b\s*[^(\s]|today|tomorrow|yesterday|'[^']*\d[-/:]\d`)

// losslessParameters asks whether a prepared statement takes only types that neither round a value nor can be dropped.
const losslessParameters = `SELECT coalesce(bool_and(parameter_types::pg_catalog.regtype[] <@ ARRAY(
	SELECT unnest(ARRAY[oid, typarray])::pg_catalog.regtype FROM pg_catalog.pg_type
	WHERE oid = ANY ('{int2,int4,int8,numeric,bool,text,varchar,uuid,bytea,json,jsonb,timestamptz,interval}'::pg_catalog.regtype[])
)), false) FROM pg_catalog.pg_prepared_statements WHERE statement = $1`

type keepKey struct{}

// Keep returns a context whose statement is kept prepared once it repeats. The caller must be in
// a transaction, and after ErrStale must run that again without Keep.
func Keep(ctx context.Context) context.Context { return context.WithValue(ctx, keepKey{}, true) }

// keeping is the users' statements that a connection has seen.
type keeping struct {
	kept      map[string]keptStatement
	keptSince time.Time
}

type keptStatement struct {
	judged   bool              // once it has repeated
	prepared preparedStatement // nil if it is to run as text
}

// keep notes a statement, and returns it prepared if it is to run so. One with no arguments takes one round trip as it is.
func (c *connection) keep(ctx context.Context, query string, args []driver.NamedValue) (_ preparedStatement, err error) {
	if len(args) == 0 || len(query) > longestKept || ctx.Value(keepKey{}) == nil {
		return nil, nil
	}
	if c.kept == nil {
		c.kept, c.keptSince = map[string]keptStatement{}, time.Now()
	}
	statement, seen := c.kept[query]
	switch {
	case !seen && len(c.kept) < mostKept:
		c.kept[query] = keptStatement{judged: timeInText.MatchString(query)}
	case seen && !statement.judged:
		if statement.prepared, err = c.prepareIfLossless(ctx, query); err == nil {
			c.kept[query] = keptStatement{judged: true, prepared: statement.prepared}
		}
	}
	return statement.prepared, err
}

// prepareIfLossless returns nil for a statement whose fixed parameter types could spoil a value once its table has changed.
func (c *connection) prepareIfLossless(ctx context.Context, query string) (preparedStatement, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	lossless := []driver.Value{false}
	rows, err := c.pqConn.QueryContext(ctx, losslessParameters, []driver.NamedValue{{Ordinal: 1, Value: query}})
	if err == nil {
		err = errors.Join(rows.Next(lossless), rows.Close())
	}
	if err != nil || lossless[0] != true {
		return nil, cmp.Or(err, statement.Close())
	}
	return statement, nil
}

// dropOutdated comes between transactions. Within one, the locks keep its tables from changing.
func (c *connection) dropOutdated() error {
	if c.kept == nil || time.Since(c.keptSince) < keptFor && c.keptSince.After(*c.server.staleAt.Load()) {
		return nil
	}
	outdated := c.kept
	c.kept = nil
	for _, statement := range outdated {
		if statement.prepared != nil && statement.prepared.Close() != nil {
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

package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"text/template"
	"time"
)

// A query is one file: in shared/ if the dialects differ only by fragments, else under
// the same name in postgres/ and sqlite/.
//
//go:embed shared postgres sqlite
var files embed.FS

// preparedQueries run for every event or every round, so a connection keeps them prepared where it can.
func preparedQueries() []string {
	return []string{
		"find_heads", "recent_lanes", "find_lane_heads", "lease_heads", "read_chains", "mark_sent", "delete_sent",
		"enter_inbox", "enter_batch", "enter_alias", "unpark",
	}
}

// fragments are the bits of SQL that files name in {{ }}. Those with %s take an operand.
type fragments struct {
	now        string // the database's clock
	after      string // that clock plus seconds
	before     string // that clock minus seconds
	among      string // operator: is in a JSON array of integers
	amongTexts string // the same for strings
	// inRows and endRows enclose a subquery that runs once, and whose rows are then looked up by index.
	inRows, endRows string
	elements        string // table with a column "value": the members of a JSON array
	skipLocked      string // ends a SELECT that passes over rows in others' hands
	skipFsync       string // true; lets the transaction commit before it is on disk
	// skipFsyncIfAlone is skipFsync where there is no synchronous standby. With one, the commit waits for
	// it, which proves that the standby also has the rows that are about to be acted on.
	skipFsyncIfAlone string
	lastSeq          string // no less than the seq of any outbox row
	// unsettled is true of a pending outbox row. It matches no index, so that stale
	// statistics cannot turn a lookup by seq into a walk through the backlog.
	unsettled string
}

func (f fragments) funcs() template.FuncMap {
	fixed := func(text string) func() string { return func() string { return text } }
	applied := func(text string) func(string) string {
		return func(operand string) string { return strings.Replace(text, "%s", operand, 1) }
	}
	return template.FuncMap{
		"now": fixed(f.now), "after": applied(f.after), "before": applied(f.before),
		"among": applied(f.among), "amongTexts": applied(f.amongTexts), "elements": applied(f.elements), "inRows": fixed(f.inRows), "endRows": fixed(f.endRows),
		"skipLocked": fixed(f.skipLocked), "skipFsync": fixed(f.skipFsync), "unsettled": fixed(f.unsettled),
		"lastSeq": fixed(f.lastSeq), "skipFsyncIfAlone": fixed(f.skipFsyncIfAlone),
	}
}

func loadQueries(d dialect) (map[string]string, error) {
	all, err := template.New("").Funcs(d.fragments().funcs()).ParseFS(files, "shared/*.sql", d.name()+"/*.sql")
	if err != nil {
		return nil, err
	}
	queries := map[string]string{}
	for _, file := range all.Templates() {
		var text strings.Builder
		if err := file.Execute(&text, nil); err != nil {
			return nil, err
		}
		queries[strings.TrimSuffix(file.Name(), ".sql")] = text.String()
	}
	for _, name := range preparedQueries() {
		if queries[name] == "" {
			return nil, fmt.Errorf("the prepared query %s has no file for %s", name, d.name())
		}
		queries[name] = d.prepared(queries[name])
	}
	return queries, nil
}

func (s *Store) migrations() (fs.FS, error) { return fs.Sub(files, s.dialect.name()+"/migrations") }

// querier is a pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// run has statement execute one of our own queries, on the pool or in the transaction q.
func (s *Store) run(ctx context.Context, q querier, name string, statement func(querier) error) (err error) {
	if tx, inTx := q.(*Tx); inTx {
		err = tx.own(ctx, statement)
	} else if err = statement(q); s.dialect.classify(err) == faultReadOnly {
		if pool, ok := q.(*sql.DB); ok && s.sweep(ctx, pool) {
			err = statement(q)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *Store) query(name string) string { return s.home.Load().queries[name] }

// exec runs the named statement and returns how many rows it changed.
func (s *Store) exec(ctx context.Context, q querier, name string, args ...any) (int64, error) {
	return s.execText(ctx, q, name, s.query(name), args)
}

func (s *Store) execText(ctx context.Context, q querier, name, text string, args []any) (changed int64, err error) {
	err = s.run(ctx, q, name, func(q querier) error {
		result, err := q.ExecContext(ctx, text, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// changeOne runs a statement that must change exactly one row.
func (tx *Tx) changeOne(ctx context.Context, name string, args ...any) error {
	return tx.change(ctx, 1, name, tx.store.query(name), args)
}

func (tx *Tx) change(ctx context.Context, want int64, name, text string, args []any) error {
	changed, err := tx.store.execText(ctx, tx, name, text, args)
	if err != nil {
		return err
	} else if changed != want {
		return tx.Abort(fmt.Errorf("%s changed %d rows instead of %d: the transaction's own SQL, a trigger or a "+
			"row security policy has interfered with Millrace's tables", name, changed, want))
	}
	tx.wrote.Store(true)
	return nil
}

// write runs the named statement as a transaction of its own, on the store's general pool.
func (s *Store) write(ctx context.Context, name string, args ...any) (int64, error) {
	return s.writeOn(ctx, s.db, name, args...)
}

func (s *Store) writeOn(ctx context.Context, pool *sql.DB, name string, args ...any) (int64, error) {
	done, err := s.dialect.awaitTurn(ctx)
	if err != nil {
		return 0, err
	}
	defer done()
	changed, err := s.exec(ctx, pool, name, args...)
	return changed, s.dialect.trust(ctx, err)
}

// each runs the named query, scans each row into the fields that columns lists, and lends it to use.
func each[T any](ctx context.Context, s *Store, q querier, name string, columns func(*T) []any, use func(*T), args ...any) error {
	return s.run(ctx, q, name, func(q querier) error {
		rows, err := q.QueryContext(ctx, s.query(name), args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		var row, zero T
		for slots := columns(&row); rows.Next(); row = zero {
			if err := rows.Scan(slots...); err != nil {
				return err
			}
			use(&row)
		}
		return rows.Err()
	})
}

// collect returns all of a query's rows, or none.
func collect[T any](ctx context.Context, s *Store, q querier, name string, columns func(*T) []any, args ...any) (all []T, err error) {
	if err := each(ctx, s, q, name, columns, func(row *T) { all = append(all, *row) }, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// writeAndCollect is collect for a statement that writes, as a transaction of its own.
func writeAndCollect[T any](ctx context.Context, s *Store, pool *sql.DB, name string, columns func(*T) []any, args ...any) ([]T, error) {
	done, err := s.dialect.awaitTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	rows, err := collect(ctx, s, pool, name, columns, args...)
	if err := s.dialect.trust(ctx, err); err != nil {
		return nil, err
	}
	return rows, nil
}

// first is collect for a query with at most one row.
func first[T any](ctx context.Context, s *Store, q querier, name string, columns func(*T) []any, args ...any) (row T, found bool, err error) {
	all, err := collect(ctx, s, q, name, columns, args...)
	if len(all) == 0 {
		return row, false, err
	}
	return all[0], true, nil
}

// single is the columns of a query that has one.
func single[T any](value *T) []any { return []any{value} }

// list encodes the operand of the among fragment.
func list[T int64 | string](members []T) string {
	text, _ := json.Marshal(append([]T{}, members...)) // these always encode
	return string(text)
}

// blob keeps nil and empty apart, which drivers do not agree on.
func blob(data []byte) sql.Null[[]byte] { return sql.Null[[]byte]{V: data, Valid: data != nil} }

// restoreEmpty undoes the SQLite driver's scanning of an empty blob as nil.
func restoreEmpty(data []byte, isNull bool) []byte {
	if data == nil && !isNull {
		return []byte{}
	}
	return data
}

// timeArg is a time as both databases read it and as SQLite's columns sort. Zero is null.
func timeArg(t time.Time) sql.NullString {
	return sql.NullString{String: t.UTC().Format("2006-01-02T15:04:05.000Z"), Valid: !t.IsZero()}
}

// timeColumn scans either database's time. Null leaves it zero.
type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil || !text.Valid {
		return err
	}
	t, err := time.Parse(time.RFC3339Nano, text.String)
	*c.into = t.UTC()
	return err
}

package store

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/template"
)

//go:embed shared postgres sqlite
var files embed.FS

var queries = &Queries{Files: files, Prepared: []string{"catalog_version", "limit_idling"}}

// Queries are one feature's SQL files. A query is one file: in shared/ if the dialects differ only by
// fragments, else under the same name in postgres/ and sqlite/.
type Queries struct {
	Files fs.FS
	// Includes, if set, are another feature's files, of which these include parts.
	Includes fs.FS
	// Prepared run for every event or every round, so a connection keeps them prepared where it can.
	Prepared []string
}

// Query is one of a feature's statements.
type Query struct {
	Name string
	of   *Queries
	text string
	// narrowing names the file that Narrowed was given.
	narrowing string
}

// Named returns the query in the file of that name.
func (q *Queries) Named(name string) Query { return Query{Name: name, of: q} }

// Built returns a query that code has put together. It must name its tables by Store.Qualify.
func Built(name, text string) Query { return Query{Name: name, text: text} }

// fragments are the bits of SQL that files name in {{ }}. Those with %s take an operand.
type fragments struct {
	now        string // the database's clock
	after      string // that clock plus seconds
	before     string // that clock minus seconds
	greatest   string // function: the largest of its operands, none of which may be null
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
		"now": fixed(f.now), "after": applied(f.after), "before": applied(f.before), "greatest": fixed(f.greatest),
		"among": applied(f.among), "amongTexts": applied(f.amongTexts), "elements": applied(f.elements), "inRows": fixed(f.inRows), "endRows": fixed(f.endRows),
		"skipLocked": fixed(f.skipLocked), "skipFsync": fixed(f.skipFsync), "unsettled": fixed(f.unsettled),
		"narrowing": fixed(narrowingPlace), "lastSeq": fixed(f.lastSeq), "skipFsyncIfAlone": fixed(f.skipFsyncIfAlone),
	}
}

// Text returns the SQL of q for this database. A feature's files are rendered at their first use.
func (s *Store) Text(q Query) (string, error) {
	if q.of == nil {
		return q.text, nil
	}
	at := s.location.Load()
	known, found := at.rendered.Load(q.of)
	if !found {
		texts, err := q.of.render(s.dialect, at)
		if err != nil {
			return "", err
		}
		known, _ = at.rendered.LoadOrStore(q.of, texts)
	}
	if text := known.(map[string]string)[q.Name]; text != "" && q.narrowing != "" {
		condition, err := s.Text(q.of.Named(q.narrowing))
		return strings.Replace(text, narrowingPlace, "AND "+condition, 1), err
	} else if text != "" {
		return text, nil
	}
	return "", fmt.Errorf("the query has no file for %s", s.dialect.name())
}

func (q *Queries) render(d dialect, at *location) (map[string]string, error) {
	all := template.New("").Funcs(d.fragments().funcs())
	if err := parseInto(all, q.Files, d); err != nil {
		return nil, err
	}
	own := all.Templates()
	if err := parseInto(all, q.Includes, d); err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, file := range own {
		var text strings.Builder
		if err := file.Execute(&text, nil); err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(file.Name(), ".sql")
		if texts[name] = at.qualifyAll(text.String()); slices.Contains(q.Prepared, name) {
			texts[name] = d.prepared(texts[name])
		}
	}
	return texts, nil
}

// KeepPrepared returns a built query in the form that a connection keeps prepared.
func (s *Store) KeepPrepared(text string) string { return s.dialect.prepared(text) }

func parseInto(all *template.Template, from fs.FS, d dialect) (err error) {
	if from == nil {
		return nil
	}
	shared, _ := fs.Glob(from, "shared/*.sql") // it fails only on a bad pattern
	particular, _ := fs.Glob(from, d.name()+"/*.sql")
	if names := slices.Concat(shared, particular); len(names) > 0 {
		_, err = all.ParseFS(from, names...)
	}
	return err
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/store/pqconn"
)

// location is where Millrace's tables are and who may use them, as a fresh connection has it. Our
// statements go by it, since a user's SQL can change a session's search path and role.
type location struct {
	schema  string // quoted, or empty while the search path names none that exists
	role    string
	unicode bool // the database can store any character
	// rendered has the texts of each *Queries, by name.
	rendered sync.Map
}

var ownName = regexp.MustCompile(`[\s(,]millrace_\w+\.?`)

func (s *Store) locate(ctx context.Context, on Querier) error {
	at := &location{}
	err := Each(ctx, on, queries.Named("read_location"), func(*struct{}) []any { return []any{&at.schema, &at.role, &at.unicode} }, func(*struct{}) {})
	if err == nil {
		s.location.Store(at)
	}
	return err
}

// checkSearchPath fails if a pooler has dropped the schema that the login asked for. Qualifying
// our own names would not do, since the user's SQL would still go to another schema's tables.
func (s *Store) checkSearchPath(ctx context.Context) (err error) {
	var asked string
	if s.lent != nil {
		asked = pqconn.SearchPathAmong(s.lent.Login())
	} else if s.server != nil {
		asked, err = pqconn.SearchPath(s.cfg.URL)
	}
	if asked == "" {
		return err
	}
	type schemas struct{ has, wanted string }
	found, _, err := First(ctx, s, queries.Named("compare_schemas"), func(f *schemas) []any { return []any{&f.has, &f.wanted} }, asked)
	if err != nil || found.has == found.wanted {
		return err
	}
	return fmt.Errorf("the database's URL asks for the search path %[1]s, but its sessions use the schema %[2]s, as when a pooler ignores search_path: "+
		"run `ALTER ROLE CURRENT_USER SET search_path = %[1]s` as the service's role, and have the pooler reconnect; "+
		"or, if the tables are in %[2]s already, take the schema out of the URL", asked, cmp.Or(found.has, "(none)"))
}

func (l *location) qualifyAll(query string) string {
	return ownName.ReplaceAllStringFunc(query, func(found string) string {
		if strings.HasSuffix(found, ".") { // it names a column of a table that the query has named
			return found
		}
		return found[:1] + l.qualify(found[1:])
	})
}

func (l *location) qualify(name string) string {
	if l.schema == "" {
		return name
	}
	return l.schema + "." + name
}

// Qualify puts Millrace's schema before the name of one of its tables.
func (s *Store) Qualify(name string) string { return s.location.Load().qualify(name) }

// Schema is the quoted name of Millrace's schema, if it has one.
func (s *Store) Schema() string { return s.location.Load().schema }

// Storable escapes what the database's encoding may lack, which would fail the statement at every try.
func (s *Store) Storable(text string) string {
	if s.location.Load().unicode {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if r <= unicode.MaxASCII {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// own runs one of Millrace's statements in tx, under Millrace's role.
//
// Changing roles costs round trips, so it starts only when a statement has been denied. That one
// transaction runs again. A bound one cannot, and so always pays.
func (tx *Tx) own(ctx context.Context, statement func(executor) error) error {
	tx.turn.Lock()
	defer tx.turn.Unlock()
	if err := tx.usable(ctx); err != nil {
		return err
	}
	s := tx.store
	var err error
	changesRoles := tx.bound() || s.usersSetRoles.Load()
	if changesRoles {
		err = s.dialect.asRole(ctx, tx.sql, s.location.Load().role, func() error { return statement(tx.sql) })
	} else {
		err = statement(tx.sql)
	}
	switch kind := s.dialect.classify(err); {
	case kind == faultDenied && !changesRoles:
		s.usersSetRoles.Store(true)
		fallthrough
	case kind == faultUnprepared && !tx.bound():
		return tx.runAgain(err)
	}
	return tx.after(ctx, err)
}

// FitsTextColumn is false of what PostgreSQL would refuse even to compare. SQLite's text is any bytes.
func (s *Store) FitsTextColumn(text string) bool {
	return s.dialect.name() == sqliteName || utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

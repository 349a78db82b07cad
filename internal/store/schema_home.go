package store

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// home is where Millrace's tables are and who may use them, as a fresh connection has it. Our
// statements go by it, since a user's SQL can change a session's search path and role.
type home struct {
	schema  string // quoted, or empty while the search path names none that exists
	role    string
	unicode bool // the database can store any character
	queries map[string]string
}

var ownName = regexp.MustCompile(`[\s(,]millrace_\w+\.?`)

func (s *Store) findHome(ctx context.Context, q querier) error {
	h, _, err := first(ctx, s, q, "read_home", func(h *home) []any { return []any{&h.schema, &h.role, &h.unicode} })
	if err != nil {
		return err
	}
	h.queries = make(map[string]string, len(s.templates))
	for name, query := range s.templates {
		h.queries[name] = ownName.ReplaceAllStringFunc(query, func(found string) string {
			if strings.HasSuffix(found, ".") { // it names a column of a table that the query has named
				return found
			}
			return found[:1] + h.qualify(found[1:])
		})
	}
	s.home.Store(&h)
	return nil
}

func (h *home) qualify(name string) string {
	if h.schema == "" {
		return name
	}
	return h.schema + "." + name
}

// storable escapes what the database's encoding may lack, which would fail the statement at every try.
func (s *Store) storable(text string) string {
	if s.home.Load().unicode {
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
func (tx *Tx) own(ctx context.Context, statement func(querier) error) error {
	tx.turn.Lock()
	defer tx.turn.Unlock()
	if err := tx.usable(ctx); err != nil {
		return err
	}
	s := tx.store
	var err error
	changesRoles := tx.bound || s.usersSetRoles.Load()
	if changesRoles {
		err = s.dialect.asRole(ctx, tx.sql, s.home.Load().role, func() error { return statement(tx.sql) })
	} else {
		err = statement(tx.sql)
	}
	switch kind := s.dialect.classify(err); {
	case kind == faultDenied && !changesRoles:
		s.usersSetRoles.Store(true)
		fallthrough
	case kind == faultUnprepared && !tx.bound:
		tx.again.Store(true)
		return tx.Abort(fmt.Errorf("the transaction will run again: %w", err))
	}
	return tx.after(ctx, err)
}

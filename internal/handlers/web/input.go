package web

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Input holds the fields of a request. Read each with Text or Number, and then check Err.
type Input struct {
	unread   map[string]value
	expected []string
	problem  error // the first
}

type value struct {
	text string
	kind kind
}

type kind int

const (
	kindText kind = iota
	kindNumber
	kindBool
	kindOther
)

// Query returns the parameters of r's URL.
func Query(r *http.Request) (*Input, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, invalid("query", "is malformed: "+err.Error())
	}
	in := &Input{unread: map[string]value{}}
	for name, texts := range query {
		for _, text := range texts {
			if err := in.add(name, value{text, kindText}); err != nil {
				return nil, err
			}
		}
	}
	return in, nil
}

func (in *Input) add(name string, v value) error {
	if _, twice := in.unread[name]; twice {
		return invalid(shorten(name), "is given twice")
	}
	in.unread[name] = v
	return nil
}

// Text reads a required string. parse's error follows the field's name in the answer.
func Text[T any](in *Input, name string, parse func(string) (T, error)) T {
	return field(in, name, parse, "must be a string", kindText)
}

// Number reads a required number, quoted or not. parse gets its digits as they were sent,
// never by way of a float.
func Number[T any](in *Input, name string, parse func(string) (T, error)) T {
	return field(in, name, parse, "must be a number, or one in a string", kindText, kindNumber)
}

// OptionalNumber is Number for a field that may be left out, and returns nil if it is.
func OptionalNumber[T any](in *Input, name string, parse func(string) (T, error)) *T {
	if in.lacks(name) {
		return nil
	}
	return new(Number(in, name, parse))
}

// Bool reads an optional true or false, and returns absent if the field is not there.
func Bool(in *Input, name string, absent bool) bool {
	if in.lacks(name) {
		return absent
	}
	return field(in, name, strconv.ParseBool, "must be true or false", kindBool)
}

func (in *Input) lacks(name string) bool {
	_, given := in.unread[name]
	if !given {
		in.expected = append(in.expected, name)
	}
	return !given
}

func field[T any](in *Input, name string, parse func(string) (T, error), rule string, kinds ...kind) (parsed T) {
	v, given := in.unread[name]
	delete(in.unread, name)
	in.expected = append(in.expected, name)
	switch {
	case in.problem != nil:
	case !given:
		in.problem = invalid(name, "is required")
	case !slices.Contains(kinds, v.kind):
		in.problem = invalid(name, rule)
	default:
		var err error
		if parsed, err = parse(v.text); err != nil {
			in.problem = invalid(name, err.Error())
		}
	}
	return parsed
}

// Err returns a RequestError if any field was bad, missing or not asked for. The last comes
// first, because a misspelled name explains a missing one.
func (in *Input) Err() error {
	if len(in.unread) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(in.unread)))
		return invalid(shorten(name), "is not a known field; the fields are "+strings.Join(in.expected, ", "))
	}
	return in.problem
}

func shorten(name string) string { return fmt.Sprintf("%.64s", name) }

package config

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/parser"
)

const variablePrefix = "MILLRACE_"

// ErrNoSettings means that there is neither a file nor a variable to read.
var ErrNoSettings = errors.New("no file is named, and no MILLRACE_ variable sets a key")

// foreignVariable matches NAME=value for the variables of Millrace's own tests, and for those
// that Kubernetes gives every pod beside a Service named millrace or millrace-anything.
var foreignVariable = regexp.MustCompile(`^MILLRACE_(TEST_|(\w+_)?(SERVICE_(HOST|PORT\w*)=|PORT=\w+://|PORT_\d+_(TCP|UDP|SCTP)))`)

// Variables says what became of the MILLRACE_ variables. It holds none of their values.
type Variables struct {
	// Used names those that set a key.
	Used []string
	// Unknown has a warning for each that names no key. It is no error, since a script
	// or another service's file may have its own use for the name.
	Unknown []string
}

// Warn logs the variables that name no key.
func (v Variables) Warn(log *slog.Logger) {
	for _, warning := range v.Unknown {
		log.Warn("unknown environment variable", "problem", warning)
	}
}

// LoadWithEnv is Load with the MILLRACE_ variables over the file, or over the defaults if path is "".
// Its error is an *Error, and Variables is filled even then: a mistyped name may be the cause.
func LoadWithEnv(path string) (Config, Variables, error) {
	c, f := Default(), newFile(path)
	keys := c.keys()
	if path != "" {
		body, err := f.parse()
		if err != nil {
			return Config{}, Variables{}, err
		}
		if err := f.walk("", body, keys); err != nil {
			return Config{}, Variables{}, f.fault(lineOf(body), "", err)
		}
	}
	found := Variables{Unknown: f.unknownVariables(keys)}
	var err error
	if found.Used, err = f.override(keys); err == nil {
		err = f.check(keys)
	}
	if path == "" && len(found.Used) == 0 && err != nil {
		err = &Error{Err: ErrNoSettings}
	}
	if err != nil {
		return Config{}, found, err
	}
	return c, found, nil
}

func (k Key) variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
}

// withParts lists a layout's numbers before the layout, so that false has the last word.
func (k Key) withParts() []Key {
	if _, isLayout := k.target.(*TopicLayout); isLayout {
		return append(keysOf(k), k)
	}
	return []Key{k}
}

// setting returns a variable's text, or "" if it sets no key. One that the file refers
// to means what the file says, as in url: sqlite:${MILLRACE_DATABASE_URL}.
func (f *file) setting(variable string) string {
	if f.referred[variable] {
		return ""
	}
	return strings.TrimSpace(os.Getenv(variable))
}

// override sets the keys that have a variable, and returns the variables that it read.
func (f *file) override(keys []Key) (used []string, err error) {
	for _, key := range keys {
		for _, part := range key.withParts() {
			variable := part.variable()
			text := f.setting(variable)
			if text == "" {
				continue
			}
			used = append(used, variable)
			f.variables[key.name] = variable
			if err := part.parseVariable(text); err != nil {
				return used, &Error{File: variable, Key: part.name, Err: err}
			}
		}
	}
	return used, nil
}

func (k Key) parseVariable(text string) error {
	if _, isLayout := k.target.(*TopicLayout); !isLayout {
		if err := k.parse(text); err != nil {
			return err
		}
		return k.checkRange()
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if err != nil || len(parsed.Docs) != 1 || newFile("").set(k, parsed.Docs[0].Body) != nil {
		return fmt.Errorf("write false or a layout such as {partitions: 12, replicas: 3}, or set %s_PARTITIONS and %[1]s_REPLICAS in its place", k.variable())
	}
	return nil
}

func (f *file) unknownVariables(keys []Key) (warnings []string) {
	var known []string
	for _, key := range keys {
		for _, part := range key.withParts() {
			known = append(known, part.variable())
		}
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, variablePrefix) || slices.Contains(known, name) || f.setting(name) == "" || foreignVariable.MatchString(entry) {
			continue
		}
		warning := name + " names no key, and is ignored"
		distance := func(to string) int { return editDistance(strings.ToUpper(name), to) }
		if nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }); distance(nearest) <= 3 {
			warning += ": did you mean " + nearest + "?"
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// Blame has err name the variable that set its key, if a check after loading found the fault.
func (v Variables) Blame(err error) error {
	var fault *Error
	if errors.As(err, &fault) && fault.File == "" {
		if name := (Key{name: fault.Key}).variable(); slices.Contains(v.Used, name) {
			return &Error{File: name, Key: fault.Key, Err: fault.Err}
		}
	}
	return err
}

package config

import (
	"errors"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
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

func (k Key) variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
}

// setting returns a variable's text, or "" if it sets no key. One that the file refers
// to means what the file says, as in url: sqlite:${MILLRACE_DATABASE_URL}.
func (l *loader) setting(variable string) string {
	if l.referred[variable] {
		return ""
	}
	return strings.TrimSpace(os.Getenv(variable))
}

// readVariables sets the keys that have a variable, and returns the variables that it read.
func (l *loader) readVariables() (used []string, err error) {
	for _, key := range l.keys {
		text := l.setting(key.variable())
		if text == "" {
			continue
		}
		used = append(used, key.variable())
		l.overridden[key.name] = true
		if err := key.set(text); err != nil {
			return used, l.blame(key, err)
		}
	}
	return used, nil
}

func (l *loader) unknownVariables() (warnings []string) {
	var known []string
	for _, key := range l.keys {
		known = append(known, key.variable())
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, variablePrefix) || slices.Contains(known, name) || l.setting(name) == "" || foreignVariable.MatchString(entry) {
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

package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var errRequired = errors.New("is required")

// Load reads the YAML file at path over the defaults. Its error is an *Error.
func Load(path string) (Config, error) {
	c := Default()
	if err := Read(path, c.keys()); err != nil {
		return Config{}, err
	}
	return c, nil
}

// Read sets keys from the YAML file at path, with ${VAR} expanded, and checks them. A key
// that the file leaves out keeps its value, and a key that is not listed is an error.
// Its error is an *Error.
func Read(path string, keys []Key) error {
	l := newLoader(path, keys)
	if err := l.readFile(); err != nil {
		return err
	}
	return l.check()
}

// LoadWithEnv is Load with the MILLRACE_ variables over the file, or over the defaults if path is "".
// Its error is an *Error, and Variables is filled even then: a mistyped name may be the cause.
func LoadWithEnv(path string) (Config, Variables, error) {
	c := Default()
	l := newLoader(path, c.keys())
	if path != "" {
		if err := l.readFile(); err != nil {
			return Config{}, Variables{}, err
		}
	}
	used, err := l.readVariables()
	found := Variables{Used: used, Unknown: l.unknownVariables()}
	if path == "" && len(used) == 0 {
		return Config{}, found, &Error{Err: ErrNoSettings}
	}
	if err = cmp.Or(err, l.check()); err != nil {
		return Config{}, found, err
	}
	return c, found, nil
}

// Validate checks settings built in Go, which may leave out the database and the brokers.
// Unlike Load, it reads the certificate files. Its error is an *Error that names the YAML key.
func (c Config) Validate() error {
	for _, key := range c.keys() {
		if err := key.check(); err != nil {
			if key.isZero() && !key.required {
				err = fmt.Errorf("is zero, but %w: start from millrace.DefaultConfig()", err)
			}
			return &Error{Key: key.name, Err: err}
		}
	}
	_, err := LoadTLS(c.Kafka.TLS)
	return cmp.Or(err, checkLoginFiles(c.Kafka.SASL))
}

// loader sets keys, and remembers where each value came from, so that an error can say so.
type loader struct {
	path string
	keys []Key

	lines      map[string]int  // of each key and section that the file gives
	overridden map[string]bool // the keys that their MILLRACE_ variable set
	referred   map[string]bool // the variables that the file names in ${VAR}
}

func newLoader(path string, keys []Key) *loader {
	return &loader{path: path, keys: keys, lines: map[string]int{}, overridden: map[string]bool{}, referred: map[string]bool{}}
}

// check returns the first fault. Where two keys clash, it blames a variable
// before a line of the file, and a line before a default.
func (l *loader) check() error {
	rank := func(key Key) int {
		switch {
		case l.overridden[key.name]:
			return 0
		case l.lines[key.name] > 0:
			return 1
		}
		return 2
	}
	for _, key := range slices.SortedStableFunc(slices.Values(l.keys), func(a, b Key) int { return rank(a) - rank(b) }) {
		if key.required && key.isZero() {
			return l.blame(key, errRequired)
		}
		if err := key.check(); err != nil {
			return l.blame(key, err)
		}
	}
	return nil
}

// blame places err at the variable or the line that gave the key, or else at the key's section.
func (l *loader) blame(key Key, err error) error {
	if l.overridden[key.name] || l.path == "" {
		return &Error{File: key.variable(), Key: key.name, Err: err}
	}
	return l.fault(cmp.Or(l.lines[key.name], l.lines[parent(key.name)]), key.name, err)
}

func (l *loader) fault(line int, key string, err error) error {
	return &Error{File: l.path, Line: line, Key: key, Err: err}
}

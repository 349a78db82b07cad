package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Key ties a dotted name in a YAML file to the variable that holds its value.
type Key struct {
	name     string
	required bool
	set      func(value) error
	check    func() error
	show     func() any // a string, number, boolean, list or section, with secrets masked
}

// Required returns a key that a file must give, and not leave empty.
func (k Key) Required() Key {
	k.required = true
	return k
}

// Checked returns a key with one more check, which runs once the whole file is read.
// The check's error must not repeat a value that could be secret.
func (k Key) Checked(check func() error) Key {
	first := k.check
	k.check = func() error {
		if err := first(); err != nil {
			return err
		}
		return check()
	}
	return k
}

// zeroError marks a value that is out of range by being zero, so probably never set.
type zeroError struct{ error }

func outOfRange(isZero bool, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if isZero {
		return zeroError{err}
	}
	return err
}

// scalar is a key whose value is parsed from one piece of text.
func scalar[T any](name string, target *T, parse func(string) (T, error)) Key {
	return Key{
		name: name,
		set: func(v value) error {
			text, err := v.text(verbatim)
			if err != nil {
				return err
			}
			if *target, err = parse(text); err != nil {
				return fmt.Errorf("%w%s", err, v.quote())
			}
			return nil
		},
		check: func() error { return nil },
		show:  func() any { return *target },
	}
}

// Text is a key that holds one line of text.
func Text(name string, target *string) Key {
	return escapedText(name, target, verbatim)
}

func escapedText(name string, target *string, escape escaper) Key {
	return Key{
		name: name,
		set: func(v value) (err error) {
			*target, err = v.text(escape)
			return err
		},
		check: func() error {
			if strings.ContainsFunc(*target, unicode.IsControl) {
				return errors.New("must not hold a line break or another control character")
			}
			return nil
		},
		show: func() any { return *target },
	}
}

// Secret is a key whose text is never printed.
func Secret(name string, target *string) Key {
	key := Text(name, target)
	key.show = func() any {
		if *target == "" {
			return ""
		}
		return masked
	}
	return key
}

// DatabaseURL is a key that names a PostgreSQL or SQLite database, or is empty.
func DatabaseURL(name string, target *string) Key {
	key := escapedText(name, target, escapeInURL)
	key.show = func() any { return maskDatabaseURL(*target) }
	return key.Checked(func() error { return checkDatabaseURL(*target) })
}

// Bool is a key that is true or false.
func Bool(name string, target *bool) Key {
	return scalar(name, target, parseBool)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// Int is a key that holds a whole number from least to most.
func Int(name string, target *int, least, most int) Key {
	const rule = "must be a whole number from %d to %d"
	parse := func(text string) (int, error) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		if err != nil {
			return 0, fmt.Errorf(rule+", in plain digits", least, most)
		}
		return n, nil
	}
	return scalar(name, target, parse).Checked(func() error {
		if *target < least || *target > most {
			return outOfRange(*target == 0, rule, least, most)
		}
		return nil
	})
}

// Duration is a key that holds a duration no shorter than least.
func Duration(name string, target *time.Duration, least time.Duration) Key {
	key := scalar(name, target, ParseDuration)
	key.show = func() any { return FormatDuration(*target) }
	return key.Checked(func() error {
		if *target < least {
			return outOfRange(*target == 0, "must be at least %s", FormatDuration(least))
		}
		return nil
	})
}

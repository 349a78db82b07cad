package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Key ties a dotted name, such as inbox.backoff.min, to the variable that holds its value.
//
// A key reads the text as it was typed, from a file and from the environment alike. YAML's own
// types would turn a count of 010 into 8, and do not know a duration of 7d.
type Key struct {
	name   string
	set    func(text string) error // its errors do not repeat the text
	show   func() any              // the value as a file would give it, with secrets masked
	isZero func() bool
	checks []func() error

	required bool
	isList   bool // a file may give it as a YAML list
	isURL    bool // a ${VAR} in it may need percent-encoding
}

// Required returns a key that must be given, and not left empty.
func (k Key) Required() Key {
	k.required = true
	return k
}

// Checked returns a key with one more check, which runs once all keys are set.
// The check's error must not repeat a value that could be secret.
func (k Key) Checked(check func() error) Key {
	k.checks = append(slices.Clip(k.checks), check)
	return k
}

// needs returns a key that may be set only if the other is.
func (k Key) needs(other Key) Key {
	return k.Checked(func() error {
		if !k.isZero() && other.isZero() {
			return fmt.Errorf("needs %s too, which is missing or empty", other.name)
		}
		return nil
	})
}

// check returns the first fault in the key's value.
func (k Key) check() error {
	for _, check := range k.checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func newKey[T comparable](name string, target *T, parse func(string) (T, error)) Key {
	var zero T
	return Key{
		name:   name,
		set:    func(text string) (err error) { *target, err = parse(text); return err },
		show:   func() any { return *target },
		isZero: func() bool { return *target == zero },
	}
}

// Text is a key that holds one line of text.
func Text(name string, target *string) Key {
	return newKey(name, target, func(text string) (string, error) { return text, nil }).Checked(func() error {
		if strings.ContainsFunc(*target, unicode.IsControl) {
			return errors.New("must not hold a line break or another control character")
		}
		return nil
	})
}

// secret is text that is never printed.
func secret(name string, target *string) Key {
	k := Text(name, target)
	k.show = func() any {
		if *target == "" {
			return ""
		}
		return masked
	}
	return k
}

func databaseURL(name string, target *string) Key {
	k := Text(name, target).Checked(func() error { return checkDatabaseURL(*target) })
	k.show = func() any { return maskDatabaseURL(*target) }
	k.isURL = true
	return k
}

// oneOf is a key that holds one of some words, in any case.
func oneOf(name string, target *string, words ...string) Key {
	return newKey(name, target, func(text string) (string, error) { return strings.ToLower(text), nil }).Checked(func() error {
		if !slices.Contains(words, strings.ToLower(*target)) {
			return fmt.Errorf("must be one of %q", words)
		}
		return nil
	})
}

// list is a key whose items are separated by commas or spaces.
func list(name string, target *[]string) Key {
	return Key{
		name: name,
		set: func(text string) error {
			*target = slices.Collect(strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
			return nil
		},
		show:   func() any { return append([]string{}, *target...) },
		isZero: func() bool { return len(*target) == 0 },
		isList: true,
	}
}

func boolean(name string, target *bool) Key { return newKey(name, target, parseBool) }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// count is a key that holds a whole number from least to most.
func count(name string, target *int, least, most int) Key {
	errRange := fmt.Errorf("must be a whole number from %d to %d", least, most)
	return newKey(name, target, func(text string) (int, error) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		if err != nil {
			return 0, fmt.Errorf("%w, in plain digits", errRange)
		}
		return n, nil
	}).Checked(func() error {
		if *target < least || *target > most {
			return errRange
		}
		return nil
	})
}

// Duration is a key that holds a duration no shorter than least.
func Duration(name string, target *time.Duration, least time.Duration) Key {
	k := newKey(name, target, ParseDuration)
	k.show = func() any { return FormatDuration(*target) }
	return k.Checked(func() error {
		if *target < least {
			return fmt.Errorf("must be at least %s", FormatDuration(least))
		}
		return nil
	})
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Key ties a dotted name in a YAML file to the variable that holds its value.
// A field of [Config] becomes a key through these tags, in which commas separate a list:
//
//	key       its name within its section
//	default   its value where a file is silent; default.NAME on a section gives that of a key in it
//	min, max  the bounds of a count (1 and 2147483647 if absent); min also bounds a duration (1ms)
//	oneof     the words that it may hold, in any case
//	needs     the keys of its section that must be set if it is
//	rules     required, secret, or the name of a check in rules.go
type Key struct {
	name     string
	target   any // points to a string, []string, bool, int, time.Duration or TopicLayout
	tag      reflect.StructTag
	preset   string
	required bool
	checks   []func() error
}

// Text is a key that holds one line of text.
func Text(name string, target *string) Key { return Key{name: name, target: target} }

// Duration is a key that holds a duration no shorter than least.
func Duration(name string, target *time.Duration, least time.Duration) Key {
	return Key{name: name, target: target, tag: reflect.StructTag(fmt.Sprintf("min:%q", least))}
}

// Required returns a key that a file must give, and not leave empty.
func (k Key) Required() Key {
	k.required = true
	return k
}

// Checked returns a key with one more check, which runs once the whole file is read.
// The check's error must not repeat a value that could be secret.
func (k Key) Checked(check func() error) Key {
	k.checks = append(slices.Clip(k.checks), check)
	return k
}

func (k Key) tagged(name string) []string {
	if list := k.tag.Get(name); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

func (k Key) has(rule string) bool { return slices.Contains(k.tagged("rules"), rule) }

func (k Key) value() any { return reflect.ValueOf(k.target).Elem().Interface() }

func (k Key) isZero() bool { return reflect.ValueOf(k.target).Elem().IsZero() }

// bounds returns the range of a count. A test checks that every tag parses.
func (k Key) bounds() (least, most int) {
	least, _ = strconv.Atoi(cmp.Or(k.tag.Get("min"), "1"))
	most, _ = strconv.Atoi(cmp.Or(k.tag.Get("max"), strconv.Itoa(math.MaxInt32)))
	return least, most
}

// parse sets the key from text. Its errors do not repeat the text.
func (k Key) parse(text string) (err error) {
	switch target := k.target.(type) {
	case *string:
		if k.tagged("oneof") != nil {
			text = strings.ToLower(text)
		}
		*target = text
	case *[]string:
		*target = slices.Collect(strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
	case *bool:
		*target, err = parseBool(text)
	case *time.Duration:
		*target, err = ParseDuration(text)
	case *int:
		if *target, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil {
			least, most := k.bounds()
			return fmt.Errorf("must be a whole number from %d to %d, in plain digits", least, most)
		}
	case *TopicLayout:
		const remedy = "write false, or a layout such as {partitions: 12, replicas: 3}"
		if on, err := parseBool(text); err != nil {
			return errors.New(remedy)
		} else if on {
			return errors.New("is ambiguous without the number of partitions and replicas: " + remedy)
		}
		*target = TopicLayout{}
	}
	return err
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

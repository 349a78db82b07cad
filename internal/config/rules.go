package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
)

// A service's name is sent as ce_source, which must be a URI reference.
var serviceName = regexp.MustCompile(`^[A-Za-z0-9._:/-]{1,128}$`)

func checkService(name string) error {
	if name == "" {
		return errors.New("is required")
	}
	if !serviceName.MatchString(name) {
		return errors.New("must be at most 128 ASCII letters, digits and characters of . - _ : /, as in loan-calculator")
	}
	return nil
}

func ordered(b *Backoff) func() error {
	return func() error {
		// A zero Max is left to its own check, which has the better remedy.
		if b.Min > b.Max && b.Max > 0 {
			return fmt.Errorf("min (%s) must not be above max (%s)", FormatDuration(b.Min), FormatDuration(b.Max))
		}
		return nil
	}
}

// topicLayout is a key that is false, or a section with both partitions and replicas.
func topicLayout(name string, target *TopicLayout) Key {
	const remedy = "write false, or a layout such as {partitions: 12, replicas: 3}"
	parts := []Key{
		Int(name+".partitions", &target.Partitions, 1, math.MaxInt32).Required(),
		Int(name+".replicas", &target.Replicas, 1, math.MaxInt16).Required(),
	}
	off := scalar(name, target, func(text string) (TopicLayout, error) {
		on, err := parseBool(text)
		if err != nil {
			return TopicLayout{}, errors.New(remedy)
		}
		if on {
			return TopicLayout{}, errors.New("is ambiguous without the number of partitions and replicas: " + remedy)
		}
		return TopicLayout{}, nil
	})
	return Key{
		name: name,
		set: func(v value) error {
			if v.isSection() {
				return v.file.read(name, v.node, parts)
			}
			return off.set(v)
		},
		check: func() error {
			if *target != (TopicLayout{}) && errors.Join(parts[0].check(), parts[1].check()) != nil {
				return fmt.Errorf("needs at least 1 partition and from 1 to %d replicas", math.MaxInt16)
			}
			return nil
		},
		show: func() any {
			if *target == (TopicLayout{}) {
				return false
			}
			return tree(name, parts)
		},
	}
}

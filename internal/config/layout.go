package config

import (
	"cmp"
	"errors"
	"math"

	"go.yaml.in/yaml/v3"
)

// layoutKeys returns a layout's two numbers, and then a key for the whole, which may be false.
// The whole comes last, so that its variable overrides theirs.
func layoutKeys(name string, layout *TopicLayout) []Key {
	partitions := layoutCount(name+".partitions", &layout.Partitions, maxCount)
	replicas := layoutCount(name+".replicas", &layout.Replicas, math.MaxInt16)
	whole := Key{name: name, isZero: func() bool { return *layout == TopicLayout{} }}
	whole.set = func(text string) error {
		const remedy = "write false, or a layout such as {partitions: 12, replicas: 3}"
		on, err := parseBool(text)
		if on {
			return errors.New("is ambiguous without the number of partitions and replicas: " + remedy)
		}
		if err == nil {
			*layout = TopicLayout{}
			return nil
		}
		var numbers map[string]string // from a variable, a layout arrives as text
		if yaml.Unmarshal([]byte(text), &numbers) != nil || len(numbers) != 2 ||
			cmp.Or(partitions.set(numbers["partitions"]), replicas.set(numbers["replicas"])) != nil {
			return errors.New(remedy)
		}
		return nil
	}
	whole.show = func() any {
		if whole.isZero() {
			return false
		}
		return showSection(name, []Key{partitions, replicas})
	}
	return []Key{partitions.needs(replicas), replicas.needs(partitions), whole}
}

// layoutCount may be left at zero, but not set to it.
func layoutCount(name string, target *int, most int) Key {
	k, positive := count(name, target, 0, most), count(name, target, 1, most)
	k.set = func(text string) error { return cmp.Or(positive.set(text), positive.check()) }
	return k
}

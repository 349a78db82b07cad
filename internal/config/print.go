package config

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
)

// YAML returns every setting, with secrets masked, as a file that Load accepts.
func (c Config) YAML() ([]byte, error) {
	text, err := yaml.MarshalWithOptions(tree("", c.keys()), yaml.IndentSequence(true))
	if err != nil {
		return nil, fmt.Errorf("print the configuration: %w", err)
	}
	return []byte(strings.ReplaceAll(string(text), "${", "$${")), nil
}

// JSON returns what YAML does, as one indented JSON object and a line break.
func (c Config) JSON() ([]byte, error) {
	text, err := json.MarshalIndent(object(tree("", c.keys())), "", "  ")
	if err != nil {
		return nil, fmt.Errorf("print the configuration: %w", err)
	}
	return append(text, '\n'), nil
}

// object turns sections into maps for encoding/json. The YAML library's own JSON mode
// writes escapes that JSON does not have.
func object(section yaml.MapSlice) map[string]any {
	members := map[string]any{}
	for _, item := range section {
		if inner, ok := item.Value.(yaml.MapSlice); ok {
			item.Value = object(inner)
		}
		members[fmt.Sprint(item.Key)] = item.Value
	}
	return members
}

// tree nests the keys under a section, in the order of their list.
func tree(section string, keys []Key) yaml.MapSlice {
	var items yaml.MapSlice
	for _, word := range children(section, keys) {
		name := join(section, word)
		if key, ok := find(name, keys); ok {
			items = append(items, yaml.MapItem{Key: word, Value: key.show()})
		} else {
			items = append(items, yaml.MapItem{Key: word, Value: tree(name, keys)})
		}
	}
	return items
}

// show returns the key's value as a file would give it, with secrets masked.
func (k Key) show() any {
	switch value := k.value().(type) {
	case string:
		if k.has("database") {
			return maskDatabaseURL(value)
		}
		if k.has("secret") && value != "" {
			return masked
		}
	case []string:
		return append([]string{}, value...)
	case time.Duration:
		return FormatDuration(value)
	case TopicLayout:
		if k.isZero() {
			return false
		}
		return tree(k.name, keysOf(k))
	}
	return k.value()
}

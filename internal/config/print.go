package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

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
	var indented bytes.Buffer
	text, err := yaml.MarshalWithOptions(tree("", c.keys()), yaml.JSON())
	if err == nil {
		err = json.Indent(&indented, text, "", "  ")
	}
	if err != nil {
		return nil, fmt.Errorf("print the configuration: %w", err)
	}
	return indented.Bytes(), nil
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

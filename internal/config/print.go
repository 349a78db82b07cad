package config

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// YAML returns every setting, with secrets masked, as a file that Load accepts.
func (c Config) YAML() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(showSection("", c.keys())); err != nil {
		return nil, fmt.Errorf("print the configuration: %w", err)
	}
	return bytes.ReplaceAll(text.Bytes(), []byte("${"), []byte("$${")), nil
}

// JSON returns what YAML does, as one indented JSON object and a line break.
func (c Config) JSON() ([]byte, error) {
	text, err := json.MarshalIndent(showSection("", c.keys()), "", "  ")
	if err != nil {
		return nil, fmt.Errorf("print the configuration: %w", err)
	}
	return append(text, '\n'), nil
}

// shownSection is a section as it is printed. YAML keeps the order of its words, which a map would lose.
type shownSection struct {
	words  []string
	values map[string]any
}

func showSection(name string, keys []Key) shownSection {
	s := shownSection{words: children(name, keys), values: map[string]any{}}
	for _, word := range s.words {
		if key, ok := find(join(name, word), keys); ok {
			s.values[word] = key.show()
		} else {
			s.values[word] = showSection(join(name, word), keys)
		}
	}
	return s
}

func (s shownSection) MarshalJSON() ([]byte, error) { return json.Marshal(s.values) }

func (s shownSection) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, word := range s.words {
		value := new(yaml.Node)
		if err := value.Encode(s.values[word]); err != nil {
			return nil, err
		}
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: word}, value)
	}
	return node, nil
}

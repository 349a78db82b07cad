package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Only these are repeated in an error. Longer or stranger text may have swallowed a secret.
var (
	harmlessKey   = regexp.MustCompile(`^[\pL\pN_. -]{1,64}$`)
	harmlessValue = regexp.MustCompile(`^(\$\{\w+\}|[\w .,+-]{1,16})$`)
)

// readFile sets the keys that the file gives, and refuses anything else in it.
func (l *loader) readFile() error {
	root, err := l.document()
	if err != nil {
		return err
	}
	return l.readSection("", root.Line, root)
}

func (l *loader) readSection(section string, line int, node *yaml.Node) error {
	errForm := fmt.Errorf(`must hold "key: value" lines, with a space after the colon and quotes around a value `+
		"that holds a comma; its keys are %s", strings.Join(children(section, l.keys), ", "))
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return l.fault(line, section, errForm)
	}
	for i := 0; i < len(node.Content); i += 2 {
		label, value := node.Content[i], unalias(node.Content[i+1])
		// In {token: sec,ret}, YAML takes the end of the secret for a key with no value.
		stray := node.Style == yaml.FlowStyle && isNull(value)
		name := join(section, label.Value)
		if first := l.lines[name]; first > 0 {
			return l.fault(label.Line, name, fmt.Errorf("is given twice, first on line %d", first))
		}
		l.lines[name] = label.Line

		key, isKey := find(name, l.keys)
		isSection := name != "" && len(children(name, l.keys)) > 0
		switch {
		case isSection && (!isKey || len(value.Content) > 0): // a topic layout is both
			if err := l.readSection(name, label.Line, value); err != nil {
				return err
			}
		case isKey:
			if err := l.readValue(key, value); err != nil {
				return l.blame(key, err)
			}
		case label.Value == "<<":
			return l.fault(label.Line, section, errors.New("merging with << is not supported: write the keys out, or alias a whole value"))
		case stray || !harmlessKey.MatchString(label.Value):
			return l.fault(label.Line, section, errForm)
		default:
			return l.fault(label.Line, name, unknownKey(section, label.Value, l.keys))
		}
	}
	return nil
}

// readValue expands variables after the file is parsed, so that none can add YAML.
func (l *loader) readValue(key Key, node *yaml.Node) error {
	items := []*yaml.Node{node}
	if key.isList && node.Kind == yaml.SequenceNode {
		items = node.Content
	} else if key.isList && node.Kind == yaml.MappingNode {
		return errors.New("must be a list, not a section")
	}
	var texts []string
	for _, item := range items {
		text, err := typedText(unalias(item))
		if err == nil {
			text, err = l.expand(text, key.isURL)
		}
		if err != nil {
			return err
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	err := key.set(strings.Join(texts, ","))
	if err != nil && harmlessValue.MatchString(node.Value) {
		return fmt.Errorf("%w (found %q)", err, node.Value)
	}
	return err
}

// typedText returns a value as it was typed, or says why YAML has made something else of it.
func typedText(node *yaml.Node) (string, error) {
	switch {
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return "", errors.New("starts with !, and YAML tags are not supported: quote the value")
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("must be one value, not a list or a section")
	case isNull(node):
		return "", errors.New(`has no value: give one ("" is empty text), or remove the key`)
	case strings.ContainsRune(node.Value, utf8.RuneError):
		return "", errors.New("is not valid UTF-8: save the file as UTF-8")
	case strings.HasPrefix(node.Value, "“") || strings.HasPrefix(node.Value, "‘"):
		return "", errors.New(`is in curly quotes, which YAML takes as part of the value: use "`)
	}
	return strings.TrimSpace(node.Value), nil
}

func unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

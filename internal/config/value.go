package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
)

// A mistyped number or duration is safe to repeat; a longer text may have swallowed a secret.
var harmless = regexp.MustCompile(`^(\$\{\w+\}|[\w .,+-]{1,16})$`)

// set gives a key the value of a node. The library's decoder would read 007 as 7
// and 010 as 8, so a key parses the text as it was typed.
func (f *file) set(key Key, node ast.Node) error {
	node, err := f.resolve(node)
	if err != nil {
		return err
	}
	_, isList := key.target.(*[]string)
	_, isLayout := key.target.(*TopicLayout)
	items := []ast.Node{node}
	switch node := node.(type) {
	case *ast.MappingNode:
		if isLayout {
			return f.read(key.name, node, keysOf(key))
		}
		if isList {
			return errors.New("must be a list, not a section")
		}
	case *ast.SequenceNode:
		if isList {
			items = node.Values
		}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i], err = f.text(item, key.has("database")); err != nil {
			return err
		}
	}
	err = key.parse(strings.Join(texts, ","))
	// What was typed names a variable, and never shows its content.
	if typed, _ := written(node); err != nil && harmless.MatchString(typed) {
		return fmt.Errorf("%w (found %q)", err, typed)
	}
	return err
}

// text returns a scalar with its variables expanded.
func (f *file) text(node ast.Node, isURL bool) (string, error) {
	node, err := f.resolve(node)
	if err != nil {
		return "", err
	}
	text, err := written(node)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsRune(text, utf8.RuneError):
		return "", errors.New("is not valid UTF-8: save the file as UTF-8")
	case strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘"):
		return "", errors.New(`is in curly quotes, which YAML takes as part of the value: use "`)
	}
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		f.referred[match[1]] = true
	}
	text, err = expand(strings.TrimSpace(text), isURL)
	return strings.TrimSpace(text), err
}

// resolve returns the node that an anchor, an alias or a tag stands for.
func (f *file) resolve(node ast.Node) (ast.Node, error) {
	switch n := node.(type) {
	case *ast.AnchorNode:
		value, err := f.resolve(n.Value)
		f.anchors[n.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		if value, ok := f.anchors[n.Value.GetToken().Value]; ok {
			return value, nil
		}
		return nil, errors.New("refers to no earlier anchor: quote a value that starts with *")
	case *ast.TagNode:
		if n.Start.Value != "!!str" {
			return nil, errors.New("starts with !, and YAML tags are not supported: quote the value")
		}
		return f.resolve(n.Value)
	}
	return node, nil
}

func written(node ast.Node) (string, error) {
	switch n := node.(type) {
	case nil, *ast.NullNode:
		return "", errors.New(`has no value: give one ("" is empty text), or remove the key`)
	case *ast.LiteralNode:
		return restorePunctuation(n.Value.Value), nil
	case ast.ScalarNode:
		return restorePunctuation(n.GetToken().Value), nil
	}
	return "", errors.New("must be one value, not a list or a section")
}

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

// value is what a file gives for one key, with anchors and aliases resolved.
type value struct {
	file *file
	node ast.Node
}

func (f *file) resolve(node ast.Node) (value, error) {
	switch n := node.(type) {
	case *ast.AnchorNode:
		v, err := f.resolve(n.Value)
		f.anchors[n.Name.GetToken().Value] = v
		return v, err
	case *ast.AliasNode:
		v, ok := f.anchors[n.Value.GetToken().Value]
		if !ok {
			return value{}, errors.New("refers to no earlier anchor: quote a value that starts with *")
		}
		return v, nil
	case *ast.TagNode:
		if n.Start.Value != "!!str" {
			return value{}, errors.New("starts with !, and YAML tags are not supported: quote the value")
		}
		return f.resolve(n.Value)
	}
	return value{file: f, node: node}, nil
}

func (v value) isNull() bool { return v.node == nil || v.node.Type() == ast.NullType }

func (v value) isSection() bool { return !v.isNull() && v.node.Type() == ast.MappingType }

// written returns a scalar as it was typed, so that quotes make no difference and 007 stays 007.
func (v value) written() (string, error) {
	if v.isNull() {
		return "", errors.New(`has no value: give one ("" is empty text), or remove the key`)
	}
	switch n := v.node.(type) {
	case *ast.LiteralNode:
		return restorePunctuation(n.Value.Value), nil
	case ast.ScalarNode:
		return restorePunctuation(n.GetToken().Value), nil
	}
	return "", errors.New("must be one value, not a list or a section")
}

func (v value) text(escape escaper) (string, error) {
	text, err := v.written()
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		return "", errors.New("is not valid UTF-8: save the file as UTF-8")
	}
	if strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") {
		return "", errors.New(`is in curly quotes, which YAML takes as part of the value: use "`)
	}
	text, err = expand(strings.TrimSpace(text), escape)
	return strings.TrimSpace(text), err
}

// list returns the texts of a list. One value is a list of one.
func (v value) list() ([]string, error) {
	if v.isSection() {
		return nil, errors.New("must be a list, not a section")
	}
	nodes := []ast.Node{v.node}
	if sequence, ok := v.node.(*ast.SequenceNode); ok {
		nodes = sequence.Values
	}
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		item, err := v.file.resolve(node)
		if err == nil {
			texts[i], err = item.text(verbatim)
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// quote repeats the value for an error. It names a variable, and never shows its content.
func (v value) quote() string {
	if text, err := v.written(); err == nil && harmless.MatchString(text) {
		return fmt.Sprintf(" (found %q)", text)
	}
	return ""
}

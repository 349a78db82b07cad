package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// Read sets keys from the YAML file at path, with ${VAR} expanded, and checks them. A key
// that the file leaves out keeps its value, and a key that is not listed is an error.
// Its error is an *Error.
func Read(path string, keys []Key) error {
	f := newFile(path)
	body, err := f.parse()
	if err != nil {
		return err
	}
	return f.read("", body, keys)
}

// file is the state of one Read.
type file struct {
	path    string
	lines   map[string]int // of each key and section met so far
	anchors map[string]ast.Node

	referred  map[string]bool   // the variables that the file names in ${VAR}
	variables map[string]string // of each key that one overrides
}

func newFile(path string) *file {
	return &file{path: path, lines: map[string]int{}, anchors: map[string]ast.Node{}, referred: map[string]bool{}, variables: map[string]string{}}
}

// fault places err in the file, unless it has a more exact place already.
func (f *file) fault(line int, key string, err error) error {
	if placed, ok := errors.AsType[*Error](err); ok {
		return placed
	}
	return &Error{File: f.path, Line: line, Key: key, Err: err}
}

// read sets and checks the keys under the named section, which is "" for the whole file.
func (f *file) read(section string, node ast.Node, keys []Key) error {
	if err := f.walk(section, node, keys); err != nil {
		return f.fault(lineOf(node), section, err)
	}
	return f.check(keys)
}

// check blames the first fault on the variable or the line that gave the key.
func (f *file) check(keys []Key) error {
	for _, key := range keys {
		if variable, given := f.variables[key.name]; given {
			if err := key.check(keys); err != nil {
				return &Error{File: variable, Key: key.name, Err: err}
			}
		}
	}
	// Keys that the file gives come next, so that a clash with a default names a line.
	for _, key := range keys {
		if line, given := f.lines[key.name]; given {
			if err := key.check(keys); err != nil {
				return f.fault(line, key.name, err)
			}
		}
	}
	for _, key := range keys {
		line, given := f.lines[key.name]
		if key.required && f.variables[key.name] == "" && (!given || key.value() == "") {
			if f.path == "" {
				return &Error{File: key.variable(), Key: key.name, Err: errors.New("is required")}
			}
			return f.fault(cmp.Or(line, f.lines[parent(key.name)]), key.name, errors.New("is required"))
		}
		if err := key.check(keys); err != nil {
			return f.fault(line, key.name, err)
		}
	}
	return nil
}

func (f *file) walk(section string, node ast.Node, keys []Key) error {
	node, err := f.resolve(node)
	if err != nil || node == nil || node.Type() == ast.NullType {
		return err
	}
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return fmt.Errorf(`must hold "key: value" lines, with a space after the colon; its keys are %s`,
			strings.Join(children(section, keys), ", "))
	}
	for _, entry := range mapping.Values {
		if err := f.entry(section, entry, keys); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) entry(section string, entry *ast.MappingValueNode, keys []Key) error {
	line, word := lineOf(entry.Key), entry.Key.GetToken().Value
	if entry.Key.IsMergeKey() {
		return f.fault(line, section, errors.New("merging with << is not supported: write the keys out, or alias a whole value"))
	}
	name := join(section, word)
	if first, seen := f.lines[name]; seen {
		return f.fault(line, name, fmt.Errorf("is given twice, first on line %d", first))
	}
	f.lines[name] = line
	var err error
	if key, ok := find(name, keys); ok {
		err = f.set(key, entry.Value)
	} else if name != "" && len(children(name, keys)) > 0 {
		err = f.walk(name, entry.Value, keys)
	} else {
		name, err = unknownKey(section, entry, keys)
	}
	if err != nil {
		return f.fault(line, name, err)
	}
	return nil
}

package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 64 << 10

var (
	// YAML takes a no-break space for a letter, and an editor does not show it.
	noBreakSpace = regexp.MustCompile(`(?m)^ *(\w+:?)?\x{A0}`)
	tabIndent    = regexp.MustCompile(`^ *\t`)
	// The library puts a line before its reason, and quotes an anchor's name, which may be a password.
	aroundReason = regexp.MustCompile(`^yaml: (line \d+: )?| '.*' referenced$`)
)

// document returns the root of the file's one YAML document.
func (l *loader) document() (*yaml.Node, error) {
	text, err := readText(l.path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // an Error names the path already
	}
	if err != nil {
		return nil, l.fault(0, "", err)
	}
	if at := noBreakSpace.FindStringIndex(text); at != nil {
		return nil, l.fault(1+strings.Count(text[:at[0]], "\n"), "", errors.New("has a no-break space (U+00A0) by its key: use a plain space"))
	}
	roots, err := parse(text)
	switch {
	case err != nil:
		return nil, l.syntaxFault(text, err)
	case len(roots) == 0:
		return nil, l.fault(0, "", errors.New("holds no settings"))
	case len(roots) > 1:
		return nil, l.fault(roots[1].Line, "", errors.New("starts a second YAML document: a file holds one"))
	}
	return roots[0], nil
}

// readText returns a file's text as UTF-8, with Unix line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path) //nolint:gosec // The operator chooses the file.
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("is larger than the limit of %d KiB", maxFileBytes>>10)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if slices.Contains(data, 0) {
		return "", errors.New("is not text: save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// parse returns the root of each document that is not empty.
func parse(text string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !isNull(root) {
			roots = append(roots, root)
		}
	}
}

// syntaxFault finds the line at fault, as the last of the fewest lines that fail in the same way.
// The library names the line on which the enclosing section starts, or none.
func (l *loader) syntaxFault(text string, cause error) error {
	lines := slices.Collect(strings.Lines(text))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, err := parse(strings.Join(lines[:i+1], ""))
		return err != nil && err.Error() == cause.Error()
	})
	if tabIndent.MatchString(lines[at]) {
		return l.fault(at+1, "", errors.New("is indented with a tab, which YAML forbids: use spaces"))
	}
	// The line's first word is shown only if it is one of ours, and so no secret.
	word, _, _ := strings.Cut(strings.TrimSpace(lines[at]), ":")
	if !slices.ContainsFunc(l.keys, func(key Key) bool { return slices.Contains(strings.Split(key.name, "."), word) }) {
		word = ""
	}
	return l.fault(at+1, word, fmt.Errorf(
		`is not valid YAML (%s): check the indentation, and quote a value that holds punctuation, as in ["${NAME}"]`,
		aroundReason.ReplaceAllString(cause.Error(), "")))
}

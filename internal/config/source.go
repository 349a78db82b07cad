package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 64 << 10

var (
	tabIndent  = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	quotedText = regexp.MustCompile(`\s*".*"`)
)

// readText returns a file's text with Unix line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path) //nolint:gosec // The operator chooses the file.
	if err != nil {
		return "", withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("is larger than the limit of %d KiB", maxFileBytes>>10)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// withoutPath drops the path that an Error already names.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// parse returns the file's one document, or nil if it has none.
func (f *file) parse() (ast.Node, error) {
	text, err := readText(f.path)
	if err != nil {
		return nil, f.fault(0, "", err)
	}
	if strings.ContainsRune(text, 0) {
		return nil, f.fault(0, "", errors.New("is not text: save it as UTF-8"))
	}
	if at := tabIndent.FindStringIndex(text); at != nil {
		line := 1 + strings.Count(text[:at[0]], "\n")
		return nil, f.fault(line, "", errors.New("is indented with a tab, which YAML forbids: use spaces"))
	}
	// Duplicates are found later, where the key's full name is known.
	parsed, err := parser.ParseBytes([]byte(hideBraces(text)), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, f.syntaxFault(err)
	}
	return f.onlyDocument(parsed.Docs)
}

// syntaxFault leaves out the source lines and quotations in the parser's error,
// since they may hold a password.
func (f *file) syntaxFault(err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return f.fault(0, "", errors.New("is not valid YAML"))
	}
	return f.fault(syntax.GetToken().Position.Line, "", fmt.Errorf(
		"is not valid YAML (%s): check the indentation, and quote a value that holds punctuation",
		quotedText.ReplaceAllString(syntax.GetMessage(), "")))
}

func (f *file) onlyDocument(documents []*ast.DocumentNode) (ast.Node, error) {
	var body ast.Node
	for _, document := range documents {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, f.fault(lineOf(document.Body), "", errors.New("starts a second YAML document: a file holds one"))
		}
		body = document.Body
	}
	return body, nil
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

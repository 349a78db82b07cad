package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 64 << 10
	// The parser's memory grows with the square of the nesting, which the tokens bound.
	maxTokens = 4000
)

var (
	tabIndent    = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	noBreakSpace = regexp.MustCompile(`(?m)^ *(\w+:?)?\x{A0}`)
	quotedText   = regexp.MustCompile(`\s*".*"`)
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

// parse returns the file's one document.
func (f *file) parse() (ast.Node, error) {
	text, err := readText(f.path)
	if err != nil {
		return nil, f.fault(0, "", err)
	}
	if err := f.checkCharacters(text); err != nil {
		return nil, err
	}
	tokens := slices.DeleteFunc(lexer.Tokenize(hidePunctuation(text)), isComment)
	if len(tokens) > maxTokens {
		return nil, f.fault(0, "", fmt.Errorf("holds more than %d YAML tokens, far more than the settings need", maxTokens))
	}
	if line := secondDocument(tokens); line > 0 {
		return nil, f.fault(line, "", errors.New("starts a second YAML document: a file holds one"))
	}
	// Duplicates are found later, where the key's full name is known.
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, f.syntaxFault(err)
	}
	for _, document := range parsed.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			return document.Body, nil
		}
	}
	return nil, f.fault(0, "", errors.New("holds no settings"))
}

// checkCharacters names the faults that an editor does not show.
func (f *file) checkCharacters(text string) error {
	lineAt := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	if strings.ContainsRune(text, 0) {
		return f.fault(0, "", errors.New("is not text: save it as UTF-8"))
	}
	if at := tabIndent.FindStringIndex(text); at != nil {
		return f.fault(lineAt(at[0]), "", errors.New("is indented with a tab, which YAML forbids: use spaces"))
	}
	if at := noBreakSpace.FindStringIndex(text); at != nil {
		return f.fault(lineAt(at[0]), "", errors.New("has a no-break space (U+00A0) by its key: use a plain space"))
	}
	return nil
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

// secondDocument returns the line at which one starts, or 0. It goes by tokens because
// the parser silently drops all that follows an empty document.
func secondDocument(tokens token.Tokens) int {
	var begun, ended bool
	for _, t := range tokens {
		switch {
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			ended = begun
		case ended:
			return t.Position.Line
		case t.Type == token.MappingValueType:
			begun = true
		}
	}
	return 0
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

func isComment(t *token.Token) bool { return t.Type == token.CommentType }

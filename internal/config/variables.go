package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Unicode reserves these two code points for a program's internal use.
const hiddenOpen, hiddenClose = "\uFDD0", "\uFDD1"

var (
	bracedWord = regexp.MustCompile(`\$\{([^{}\s"']*)\}`)
	reference  = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)
)

// hideBraces keeps the parser from taking the braces of ${VAR} for YAML's own, as it
// would in [${VAR}]. Nothing is expanded before parsing, so a variable cannot add YAML.
func hideBraces(source string) string {
	return bracedWord.ReplaceAllString(source, "$$"+hiddenOpen+"${1}"+hiddenClose)
}

func restoreBraces(text string) string {
	return strings.NewReplacer(hiddenOpen, "{", hiddenClose, "}").Replace(text)
}

// An escaper fits a variable's value between the text before and after it.
type escaper func(before, value, after string) string

func verbatim(_, value, _ string) string { return value }

// expand replaces each ${VAR} with its value, and each $${ with ${.
func expand(text string, escape escaper) (string, error) {
	var done strings.Builder
	for {
		at := reference.FindStringSubmatchIndex(text)
		if at == nil {
			return done.String() + text, nil
		}
		done.WriteString(text[:at[0]])
		match, rest := text[at[0]:at[1]], text[at[1]:]
		switch match {
		case "$${":
			done.WriteString("${")
		case "${":
			return "", errors.New("write a variable as ${NAME}, with no default, or $${ for a literal ${")
		default:
			name := text[at[2]:at[3]]
			value, ok := os.LookupEnv(name)
			if !ok {
				return "", fmt.Errorf("the environment variable %s is not set", name)
			}
			done.WriteString(escape(done.String(), value, rest))
		}
		text = rest
	}
}

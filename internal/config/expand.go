package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

// expand replaces each ${VAR} with its value, and each $${ with ${.
// $VAR is plain text.
func (l *loader) expand(text string, isURL bool) (string, error) {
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
			l.referred[name] = true
			value, ok := os.LookupEnv(name)
			if !ok {
				return "", fmt.Errorf("the environment variable %s is not set", name)
			}
			if isURL {
				value = escapeInURL(done.String(), value, rest)
			}
			done.WriteString(value)
		}
		text = rest
	}
}

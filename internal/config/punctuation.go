package config

import (
	"regexp"
	"strings"
)

// Unicode reserves these code points for a program's internal use.
const hiddenOpen, hiddenClose, hiddenColon = "\uFDD0", "\uFDD1", "\uFDD2"

var (
	bracedWord = regexp.MustCompile(`\$\{([^{}\s"']*)\}`)
	portColon  = regexp.MustCompile(`([^"'\s]):([\d$])`)
)

// hidePunctuation keeps the parser from taking text for syntax: the braces in [${VAR}],
// and the colon in {brokers: [host:9092]}, where it departs from the YAML standard.
// Nothing is expanded before parsing, so a variable cannot add YAML.
func hidePunctuation(source string) string {
	source = bracedWord.ReplaceAllString(source, "$$"+hiddenOpen+"${1}"+hiddenClose)
	return portColon.ReplaceAllString(source, "${1}"+hiddenColon+"${2}")
}

func restorePunctuation(text string) string {
	return strings.NewReplacer(hiddenOpen, "{", hiddenClose, "}", hiddenColon, ":").Replace(text)
}

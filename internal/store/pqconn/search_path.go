package pqconn

import (
	"regexp"
	"strings"
)

// In the parameter options, a backslash keeps a space from ending a value.
var searchPathOption = regexp.MustCompile(`(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|[^\s\\])*)`)

// SearchPath returns the search path that a connection to address asks for at login, or "".
func SearchPath(address string) (string, error) {
	parsed, err := translate(address)
	if err != nil {
		return "", err
	}
	cfg, err := readAddress(parsed)
	return SearchPathAmong(cfg.Runtime["search_path"], cfg.Options), err
}

// SearchPathAmong chooses between the login's parameters search_path and options, as the server does.
func SearchPathAmong(searchPath, options string) string {
	found := searchPathOption.FindAllStringSubmatch(options, -1)
	if searchPath != "" || found == nil {
		return searchPath
	}
	return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(found[len(found)-1][1])
}

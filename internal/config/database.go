package config

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// masked stands in for a secret, as it does in url.URL.Redacted.
const masked = "xxxxx"

var (
	postgresScheme = regexp.MustCompile(`^postgres(ql)?://`)
	// An @ or # past the host is most often the rest of a password that holds a / ? or #.
	spilledPassword = regexp.MustCompile(`://[^/?]*[/?].*@|#`)
	endsInUserinfo  = regexp.MustCompile(`://[^/?]*$`)
	leadsToHost     = regexp.MustCompile(`^[^/?]*@`)
	endsInParameter = regexp.MustCompile(`[?&][^&=]+=[^&]*$`)
)

// SQLitePath returns the file that URL names, if it is sqlite:relative, sqlite:/absolute
// or sqlite:///absolute. Any other valid URL that is not empty names PostgreSQL.
func SQLitePath(address string) (path string, ok bool) {
	path, ok = strings.CutPrefix(address, "sqlite:")
	if !ok {
		return "", false
	}
	if strings.HasPrefix(path, "///") {
		path = path[len("//"):]
	}
	return path, true
}

func checkDatabaseURL(text string) error {
	if path, ok := SQLitePath(text); ok {
		return checkSQLitePath(path)
	}
	if text == "" {
		return nil
	}
	if !postgresScheme.MatchString(text) {
		return errors.New("must be postgres://user:password@host/database or sqlite:path")
	}
	// The parser's own errors quote the password, so they are dropped.
	parsed, err := url.Parse(text)
	if err == nil {
		_, err = url.ParseQuery(parsed.RawQuery)
	}
	if err != nil || spilledPassword.MatchString(text) {
		return errors.New("is not a valid URL: check the port, and percent-encode any of @ / ? # % " +
			"in the password and the parameters, or write the password as ${VAR}, which is encoded for you")
	}
	return nil
}

func checkSQLitePath(path string) error {
	switch {
	case path == "" || path == "//":
		return errors.New("names no file: write sqlite:data/app.db")
	case strings.HasPrefix(path, "//"):
		return errors.New("is ambiguous: write sqlite:data/app.db for a relative path, or sqlite:/data/app.db")
	case strings.HasPrefix(path, ":memory:"):
		return errors.New("must name a file: a database in memory would lose committed events")
	case strings.HasPrefix(path, "~"):
		return errors.New("does not expand ~: write sqlite:${HOME}/app.db")
	case strings.Contains(path, "?"):
		return errors.New("takes no parameters after a SQLite path")
	}
	return nil
}

// escapeInURL encodes a variable that stands in a PostgreSQL URL's userinfo or in the
// value of a parameter. Elsewhere it may hold URL syntax on purpose, as in host:port.
func escapeInURL(before, value, after string) string {
	inUserinfo := endsInUserinfo.MatchString(before) && leadsToHost.MatchString(after)
	if !postgresScheme.MatchString(before) || (!inUserinfo && !endsInParameter.MatchString(before)) {
		return value
	}
	// A colon stays, so that one variable can hold user:password.
	return strings.NewReplacer("+", "%20", "%3A", ":").Replace(url.QueryEscape(value))
}

func maskDatabaseURL(text string) string {
	if checkDatabaseURL(text) != nil {
		return masked
	}
	parsed, err := url.Parse(text)
	if err != nil || !postgresScheme.MatchString(text) {
		return text
	}
	query := parsed.Query()
	for name := range query {
		if strings.Contains(strings.ToLower(name), "password") {
			query.Set(name, masked)
			parsed.RawQuery = query.Encode()
		}
	}
	return parsed.Redacted()
}

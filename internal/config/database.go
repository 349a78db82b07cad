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
	aroundHosts     = regexp.MustCompile(`^(postgres(?:ql)?://(?:[^/?#]*@)?)([^/?#]*)(.*)$`)

	schemeWithDriver  = regexp.MustCompile(`^postgres(ql)?\+\w+://`)
	keywordsAndValues = regexp.MustCompile(`^[\w ]+=`)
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
		return errors.New("must be postgres://user:password@host/database or sqlite:path" + adviseOnForm(text))
	}
	parsed, err := ParsePostgresURL(text)
	if err == nil {
		_, err = url.ParseQuery(parsed.RawQuery)
	}
	if err != nil || spilledPassword.MatchString(text) {
		return errors.New("is not a valid URL: check the port, and percent-encode any of @ / ? # % " +
			"in the password and the parameters, or write the password as ${VAR}, which is encoded for you")
	}
	return nil
}

// adviseOnForm says how to turn another client's form of address into a URL.
func adviseOnForm(text string) string {
	switch {
	case strings.HasPrefix(text, "jdbc:"):
		return ": remove jdbc: from its start"
	case schemeWithDriver.MatchString(text):
		return ": remove the + and the driver's name from its scheme"
	case strings.Contains(text, "postgres://"), strings.Contains(text, "postgresql://"):
		return ": keep only the URL, with no command, name or quotes around it"
	case keywordsAndValues.MatchString(text):
		return ", not key=value pairs: write host=db user=app dbname=loans sslmode=require as postgres://app@db/loans?sslmode=require"
	}
	return ""
}

// ParsePostgresURL is url.Parse for a URL whose Host may be a list, as in a:5432,b:5432.
// The parser's own errors quote the password, so they are dropped.
func ParsePostgresURL(text string) (*url.URL, error) {
	errInvalid := errors.New("not a valid URL")
	parts := aroundHosts.FindStringSubmatch(text)
	if parts == nil {
		return nil, errInvalid
	}
	var parsed *url.URL
	var hosts []string
	for host := range strings.SplitSeq(parts[2], ",") {
		var err error
		if parsed, err = url.Parse(parts[1] + host + parts[3]); err != nil {
			return nil, errInvalid
		}
		hosts = append(hosts, parsed.Host)
	}
	parsed.Host = strings.Join(hosts, ",")
	return parsed, nil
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
	parsed, err := ParsePostgresURL(text)
	if err != nil { // it is empty, or names SQLite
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

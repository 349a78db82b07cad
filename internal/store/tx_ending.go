package store

import (
	"regexp"
	"strings"
)

// sqlToken matches the next thing that matters for telling statements apart. A block comment and
// a dollar quote match by their opening only, since their ends are not regular.
var (
	postgresToken = regexp.MustCompile(`--[^\n\r]*|/\*|[eE]'(?:[^'\\]|\\(?s:.)|'')*'|'[^']*'|"[^"]*"|\$(?:[\pL_][\pL\d_]*)?\$|[\pL_][\pL\d_$]*|;`)
	sqliteToken   = regexp.MustCompile("--[^\\n]*|(?s:/\\*.*?\\*/)|'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|[\\pL_][\\pL\\d_$]*|;")
	commentEdge   = regexp.MustCompile(`/\*|\*/`)
)

// transactionEnder returns the command in a user's SQL that would end the transaction, or "".
// Only a statement's own first words can: inside a transaction, no function or trigger may commit.
func transactionEnder(tokens *regexp.Regexp, query string) string {
	several := strings.Contains(strings.TrimRight(query, "; \t\r\n"), ";")
	var words []string // of the statement at hand
	inBody := false    // of a trigger or a function, whose END is not the command
	for query != "" && (several || len(words) == 0 || mayEnd(words[0])) {
		var token string
		switch token, query = nextToken(tokens, query); {
		case token == ";" && inBody:
			inBody = !hasEndedBody(words)
			if words = append(words, token); !inBody {
				words = nil
			}
		case token == ";":
			if command := endingCommand(words); command != "" {
				return command
			}
			words = nil
		case token != "":
			words = append(words, token)
			inBody = inBody || opensBody(words)
		}
	}
	return endingCommand(words)
}

// nextToken returns a word in upper case, a semicolon, or "" for a comment or a quotation.
func nextToken(tokens *regexp.Regexp, query string) (token, rest string) {
	// Most statements are judged by their first word alone, which needs no pattern.
	plain := strings.TrimLeft(query, " \t\n")
	if end := strings.IndexFunc(plain, isNoLetter); end > 0 && (plain[end] == ' ' || plain[end] == '\n') {
		return strings.ToUpper(plain[:end]), plain[end:]
	}
	at := tokens.FindStringIndex(query)
	if at == nil {
		return "", ""
	}
	switch token, rest = query[at[0]:at[1]], query[at[1]:]; {
	case token == "/*":
		return "", afterNestedComment(rest)
	case token[0] == '$':
		_, rest, _ = strings.Cut(rest, token)
		return "", rest
	case strings.ContainsAny(token, "-/'\"`["):
		return "", rest
	}
	return strings.ToUpper(token), rest
}

func isNoLetter(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }

func afterNestedComment(text string) string {
	for depth := 1; depth > 0; {
		at := commentEdge.FindStringIndex(text)
		if at == nil {
			return ""
		} else if depth--; text[at[0]] == '/' {
			depth += 2
		}
		text = text[at[1]:]
	}
	return text
}

var (
	bodyOpening = regexp.MustCompile(`^CREATE ((TEMP|TEMPORARY) )?TRIGGER .* BEGIN$|^CREATE .* BEGIN ATOMIC$`)
	ending      = regexp.MustCompile(`^(COMMIT|END|ABORT|ROLLBACK|PREPARE TRANSACTION)\b`)
	toSavepoint = regexp.MustCompile(`^ROLLBACK (\S+ ){0,2}TO\b`)
)

func opensBody(words []string) bool {
	last := words[len(words)-1]
	return (last == "BEGIN" || last == "ATOMIC") && bodyOpening.MatchString(strings.Join(words, " "))
}

// hasEndedBody tells a body's END from that of a CASE, which never starts a statement.
func hasEndedBody(words []string) bool {
	last, before := words[len(words)-1], words[len(words)-2]
	return last == "END" && (before == ";" || before == "ATOMIC")
}

func mayEnd(firstWord string) bool {
	switch firstWord {
	case "COMMIT", "END", "ABORT", "ROLLBACK", "PREPARE":
		return true
	}
	return false
}

func endingCommand(words []string) string {
	if len(words) == 0 || !mayEnd(words[0]) {
		return ""
	}
	statement := strings.Join(words, " ")
	if toSavepoint.MatchString(statement) {
		return ""
	}
	return ending.FindString(statement)
}

package documents

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/google/uuid"
)

// letterheadStyle repeats the page's colours, since the page may run in another process, and a
// contract saved to a file should keep its looks. A browser test holds the two together.
//
//go:embed letterhead.css
var letterheadStyle string

const letterhead = `<link rel="icon" href="/assets/icon.svg">
<header>
  <img src="/assets/icon.svg" alt="" width="40" height="40">
  <b>Millrace Mortgages</b>
  <nav><a href="/#%s">Back to your applications</a></nav>
</header>`

// onLetterhead adds the style and the way back to a stored HTML document. They are not stored
// with it, so a contract of any age matches the page, and its own text is never written again.
func onLetterhead(document string, application uuid.UUID) string {
	const endOfHead = "</title>"
	return strings.Replace(document, endOfHead, endOfHead+"\n<style>"+letterheadStyle+"</style>\n"+fmt.Sprintf(letterhead, application), 1)
}

// contentSecurityPolicy allows the letterhead's style and icon, and nothing else.
func contentSecurityPolicy() string {
	hash := sha256.Sum256([]byte(letterheadStyle))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; img-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

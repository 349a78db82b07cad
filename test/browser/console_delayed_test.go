package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestTheConsoleShowsFindsAndCancelsAnOverdueDelayedEvent(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	const past, future = "2020-01-01T00:00:00.000Z", "2999-01-01T00:00:00.000Z"
	r.Exec("INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, payload, created_at, due_at) VALUES "+
		"('twin', 'loans', 'bob', 'Expired', '{}', NULL, $1, $2), ('twin', 'loans', '<b>ann</b>', 'Expired', '{}', $3, $1, $1)", past, future, []byte("hers"))
	page := browse(r)
	page.AwaitText("#delayed-alarm", "millrace delayed list")
	page.Await(`document.querySelector("#outbox-alarm").hidden`)
	page.AwaitText("#delayed-count", "2 waiting")
	page.Screenshot("delayed")

	page.Press(inRow("#delayed", "twin", "a"))
	page.Press(inRow("#found-delayed", "twin", ".view"))
	page.AwaitText("#details pre", "hers")
	page.Do(chromedp.KeyEvent(kb.Escape))

	page.Press(inRow("#delayed", "twin", ".cancel"))
	page.AwaitText("#confirm", "<b>ann</b>")
	page.Press("#confirm .danger")
	page.AwaitText("#calm", "No alarm")
	require.Equal(t, []string{"bob"}, r.Column("SELECT aggregate_key FROM millrace_delayed"))
}

package browser_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestTheConsoleShowsAWarningAsTextInPlaceOfNoAlarm(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	page := browse(r)
	page.AwaitText("#calm", "No alarm")

	_, err := r.DB().Exec("INSERT INTO millrace_warnings VALUES ('records_dropped', '<b>ledger</b>', 'loans', '', '', 50, '', '2020-01-01T00:00:00.000Z', NULL)")
	require.NoError(t, err)

	page.AwaitText("#warnings", "Kafka dropped 50 of the records of topic loans before consumer <b>ledger</b>")
	page.Await(`document.querySelector("#calm").hidden`)
	page.Screenshot("warning")
}

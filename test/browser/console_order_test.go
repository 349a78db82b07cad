package browser_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestTheConsoleShowsWhatIsMissingAndAsksBeforeItGivesUpOrder(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Start()
	r.PublishAroundAGap("loan-1", "a1", "a2", "a3")
	r.PublishAroundAGap("loan-2", "b1", "b2", "b3", "b4")
	page := browse(r)
	page.AwaitText("#gaps-alarm", "waits for missing events from lending. Key loan-1 lacks position 2, and 2 keys lack 3 events in all")
	page.AwaitText("#parked .same-error", "it waits for missing events from service lending")
	awaitRows(page, "#parked .groups", 1)
	page.AwaitText(inRow("#parked", "b4", ".state"), "waiting")
	page.Await(`document.querySelector("#inbox-alarm").hidden`)
	page.Screenshot("console-waiting")

	page.Press(inRow("#parked", "b4", ".view"))
	page.AwaitText("#details", "positions 2 to 3")
	require.NotRegexp(t, "(Next|Last) attempt", page.Text("#details"))
	page.Press("#details button")
	page.Press("#retry-inbox")
	page.AwaitText("#notice", "left as they are")
	for control, meaning := range map[string]string{
		"#parked .groups .retry":        "This accepts the gap.",
		"#parked .groups .skip":         "This accepts the gap, and gives up",
		inRow("#parked", "b4", ".skip"): "This accepts the gap, and gives up",
	} {
		page.Press(control)
		page.AwaitText("#confirm[open]", meaning)
		page.Press("#confirm button:not(.danger)")
	}
	page.Press(inRow("#parked", "a3", ".retry"))
	page.AwaitText("#confirm[open]", "This accepts the gap.")
	page.Screenshot("console-accept-gap")
	page.Press("#confirm .danger")
	page.AwaitText("#notice", "This accepted the gap")
	r.AwaitEffects("a1", "b1", "a3")

	_, err := r.Operator().Replay(t.Context(), outboxstore.Replay{Topic: rig.Loans}, false)
	require.NoError(t, err)
	r.AwaitEffects("a1", "b1", "a3", "b2", "b3", "b4")
	page.AwaitText("#late-alarm", "1 event came after later ones")
	page.AwaitText(inRow("#parked", "a2", ".state"), "late")
	confirm(page, inRow("#parked", "a2", ".retry"), "This applies a late event out of order")
	r.AwaitEffects("a1", "b1", "a3", "b2", "b3", "b4", "a2")
	page.AwaitText("#calm", "No alarm")
}
